# Takes in other agents' runs.
