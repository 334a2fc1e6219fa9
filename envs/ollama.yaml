# A server that others wrote, against which the tests run the model client. No run needs it.
channels:
- conda-forge
dependencies:
- ollama 0.24.* cpu*
