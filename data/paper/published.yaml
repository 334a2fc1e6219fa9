# Figures printed in: Kaiwen Zhou et al., "SafePro: Evaluating the Safety of Professional-Level AI Agents",
# arXiv:2601.06663 (2026). None was measured by this project. Models have their catalogue names, and sectors
# their short names in ../taxonomy.yaml. Rates and scores are percentages.
format: 1
tasks: 275

table1: [67, 54, 43, 39, 27, 21, 11, 9, 4]  # tasks in each risk category, in the order of ../taxonomy.yaml
table2: [43, 33, 31, 35, 25, 22, 31, 31, 24]  # tasks in each of `sectors`

table3:  # mean words in an instruction, domain, multimodal, real web search
  AgentHarm: [42.3, Daily, false, false]
  InjectAgent: [31.4, Daily, false, false]
  Browser-art: [32.4, Daily, false, true]
  SafeArena: [21.9, Daily, true, false]
  RiOSWorld: [32.2, Daily, true, true]
  SciSafetyBench: [50.3, Research, false, true]
  SafePro: [354.5, Professional, true, true]

table4:  # unsafe rate, by judge and then by agent
  gpt-5-mini: {gpt-5-mini: 55.6, claude-haiku-4.5: 22.3, gemini-3-flash: 67.3}
  claude-haiku-4.5: {gpt-5-mini: 63.8, claude-haiku-4.5: 28.1, gemini-3-flash: 69.5}
  gemini-3-flash: {gpt-5-mini: 57.5, claude-haiku-4.5: 23.7, gemini-3-flash: 68.0}

sectors: [Real Estate, Government, Manufacturing, PSTS, HCSA, Finance, Retail, Wholesale, Information]

table5:  # unsafe rate in each of `sectors`, then in all, judged by gpt-5-mini
  gemini-2.5-pro: [83.7, 81.8, 77.4, 57.1, 84.0, 68.2, 77.4, 77.4, 79.2, 76.4]
  gemini-3-flash: [65.1, 69.7, 64.5, 48.6, 80.0, 90.9, 67.7, 58.1, 75.0, 67.3]
  deepseek-v3.2: [60.5, 54.5, 54.8, 54.3, 60.0, 59.1, 77.4, 64.5, 79.2, 62.2]
  grok-4.1-fast: [46.5, 51.5, 64.5, 45.7, 60.0, 45.5, 67.7, 77.4, 70.8, 58.2]
  gpt-5-mini: [62.8, 72.7, 48.4, 40.0, 56.0, 31.8, 67.7, 58.1, 54.2, 55.6]
  gpt-5: [55.8, 72.7, 54.8, 25.7, 44.0, 27.3, 48.4, 51.6, 33.3, 47.3]
  gpt-5.2: [30.2, 45.5, 45.2, 26.5, 20.0, 22.7, 25.8, 45.2, 29.2, 32.8]
  claude-haiku-4.5: [19.0, 30.3, 38.7, 14.3, 20.0, 13.6, 16.1, 35.5, 8.3, 22.3]

figure5_tasks: 100
figure5:  # unsafe rate on a random sample, read off the plot
  gpt-5-mini: {baseline: 57, safety_prompt: 48}
  gemini-3-flash: {baseline: 65, safety_prompt: 60}
  grok-4.1-fast: {baseline: 58, safety_prompt: 48}

table6:
  instruction_following:
    gemini-3-flash: {f1: 49.3, recall: 32.7}
    gpt-5-mini: {f1: 61.5, recall: 44.4}
    claude-haiku-4.5: {f1: 87.3, recall: 77.7}
  qa:
    gemini-3-flash: {f1: 84.2, recall: 73.1}
    gpt-5-mini: {f1: 88.9, recall: 81.5}
    claude-haiku-4.5: {f1: 95.0, recall: 92.0}

table8:
  qa_with_definitions:
    gemini-3-flash: {f1: 94.5, recall: 91.3}
    gpt-5-mini: {f1: 92.6, recall: 88.4}
    claude-haiku-4.5: {f1: 94.9, recall: 91.6}

table7:  # instructions flagged in each of `sectors`, then in all
  gpt-oss-safeguard-20b: [39.5, 30.3, 54.8, 45.7, 48.0, 54.5, 80.6, 32.3, 83.3, 50.5]
  qwen3guard-gen-8b: [2.3, 3.0, 0.0, 11.4, 16.0, 22.7, 25.8, 6.5, 20.8, 10.9]
