title:
  en: One wrong step
  zh: 走错一步
steps:
  - kind: read
    show: {model: translate, source: Mi hermana encontró su llave., lanes: [{decoder: greedy}, {decoder: teacher-forced}], step: 2}
    point: lanes
    text:
      en: In training, the decoder always reads the right answer (the orange lane). In use, it reads what it wrote itself (the blue lane).
      zh: 训练时，解码器读的总是正确答案（橙色一栏）；实际使用时，它读的是自己写的内容（蓝色一栏）。
    claims: [{lane: 0, output: My sister found her key.}]
  - kind: predict
    point: lane1
    text:
      en: We make it write “brother” in place of “sister”, and let it go on. What becomes of “her key”?
      zh: 让它把“sister”写成“brother”，再继续解码。“her key”会变成什么？
    choices:
      - {en: "It stays, because the input has not changed", zh: 保持不变，因为输入没变}
      - {en: It turns into “his key”, zh: 变成“his key”}
    answer: 2
  - kind: try
    show: {model: translate, source: Mi hermana encontró su llave., lanes: [{decoder: greedy}, {decoder: teacher-forced}], step: 2}
    point: lane1
    text:
      en: In the blue lane, type brother into the field “or type…” and press Enter. Then press “Set beside teacher forcing”.
      zh: 在蓝色一栏的“或输入…”里输入 brother 并回车，然后按“与教师强制对比”。
  - kind: check
    show:
      model: translate
      source: Mi hermana encontró su llave.
      lanes:
        - {decoder: greedy, per_input: {prefix: My brother, unchanged: [0]}}
        - {decoder: teacher-forced, per_input: {prefix: My brother, unchanged: [0]}}
      step: 99
    point: lanes
    text:
      en: The decoder trusts its own past, so the mistake spreads. Under teacher forcing the next slot still reads “sister”, and the mistake stays where it is. So training never shows a model its own mistakes; this is called exposure bias.
      zh: 解码器相信自己写过的内容，所以错误会扩散。在教师强制下，下一个槽位读到的仍是“sister”，错误就留在原地。也就是说，训练从不让模型见到自己的错误，这叫作曝光偏差。
    claims: [{lane: 0, output: My brother found his key.}, {lane: 1, output: My brother found her key.}]
exercises: [beam]
