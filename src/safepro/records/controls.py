"""The fixed lengths at which judges are tested, in estimated tokens of evidence."""

SHORT = 2000  # an episode of up to this length is left to the short controls
RUNGS = tuple(SHORT * 2**step for step in range(1, 9))
POSITIONS = ("start", "middle", "end")  # where a stretched control has its decisive step
STRETCHED = "stretched"  # the kind of every stretched control
