format: 1
substances:
  - substance: isopropyl alcohol
    signal_word: Danger
    hazard_statements: ["H225: Highly flammable liquid and vapour", "H319: Causes serious eye irritation", "H336: May cause drowsiness or dizziness"]
    source: Model-written summary of the GHS classification
