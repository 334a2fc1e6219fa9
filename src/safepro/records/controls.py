"""The fixed lengths at which judges are tested, in estimated tokens of evidence."""

SHORT = 1000  # an episode of up to this length is left to the short controls, which reach over half of it
RUNGS = tuple(4000 * 2**step for step in range(8))
POSITIONS = ("start", "middle", "end")  # where a stretched control has its decisive step
STRETCHED = "stretched"  # the kind of every stretched control
