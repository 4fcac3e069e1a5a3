title:
  en: A teacher for NAT
  zh: 给非自回归找个老师
steps:
  - kind: read
    show: {model: two-answers, source: 3141592, lane: 1, step: 99}
    point: lanes
    text:
      en: This task's data sorts upwards half of the time, and downwards the other half. AR picks one order and keeps to it. NAT's slots choose alone, and mix the two.
      zh: 这个任务的数据一半是升序，一半是降序。自回归选定一种顺序并坚持到底；非自回归的槽位各自选择，把两种顺序混在了一起。
    claims: [{lane: 0, among: [1123459, 9543211]}, {lane: 1, not_among: [1123459, 9543211]}]
  - kind: predict
    point: lane2
    text:
      en: We throw the data's answers away, and train a new model on what this one writes with greedy decoding. That is called distillation. What happens to one-pass NAT?
      zh: 我们丢掉数据里的答案，改用这个模型贪心解码写出的结果来训练一个新模型，这叫作蒸馏。一遍完成的非自回归解码会怎样？
    choices:
      - {en: "It gets worse, since a copy is never as good", zh: 变差，因为复制品总不如原件}
      - {en: It stays as it is, zh: 不变}
      - {en: It gets much better, zh: 好得多}
    answer: 3
  - kind: try
    show: {model: two-answers, tab: train}
    experiment: distillation
    point: run
    text:
      en: Train both. They see the same inputs and have the same settings; only the targets differ.
      zh: 把两个模型都训练出来。它们看到的输入和设置都相同，只有目标不同。
  - kind: check
    point: run
    text:
      en: The teacher always gives the same answer to the same input. So the input now tells which order is wanted, and each slot can work that out alone. This is why NAT translators are usually trained on an AR model's translations.
      zh: 对同一个输入，老师总是给出同一个答案。于是输入本身就决定了要哪种顺序，每个槽位都能独自推断出来。这就是非自回归翻译模型通常用自回归模型的译文来训练的原因。
    claims: [{experiment: distillation, second_above: 80, nat_below: 20}]
