title:
  en: What sequence-to-sequence is for
  zh: 序列到序列模型能做什么
steps:
  - kind: read
    show: {model: translate, source: Tengo dos perros., step: 1}
    point: input
    text:
      en: |
        A sequence-to-sequence model turns one sequence into another: a sentence into its translation, or sound into words.
        The encoder reads the whole input once. The decoder then writes the output in passes, and each pass can look at what the encoder made.
      zh: |
        序列到序列模型把一个序列变成另一个序列：句子变成译文，声音变成文字。
        编码器把整个输入读一次。解码器再一遍一遍地写出输出，每一遍都可以查看编码器的结果。
  - kind: predict
    point: lane1
    text:
      en: The blue lane writes one token in each pass. “I have two dogs.” has five tokens, counting the full stop. How does the decoder know when to stop?
      zh: 蓝色一栏每遍写一个词元。“I have two dogs.”连句号共五个词元。解码器怎么知道何时停止？
    choices:
      - {en: It writes as many tokens as it read, zh: 读了几个词元就写几个}
      - {en: It stops at the full stop, zh: 写到句号就停}
      - {en: It writes one more token that means “the end”, zh: 再多写一个表示“结束”的词元}
    answer: 3
  - kind: try
    point: transport
    text:
      en: Press → until the last pass. Watch how what is written in one pass is read in the next.
      zh: 按 → 直到最后一遍。注意这一遍写出的词元，下一遍就会被读入。
  - kind: check
    show: {model: translate, source: Tengo dos perros., step: 6}
    point: lane1
    text:
      en: The sixth pass writes END. The model decides the length itself, so input and output need not be equally long.
      zh: 第六遍写出了 END。长度由模型自己决定，所以输入和输出不必一样长。
    claims: [{lane: 0, output: I have two dogs., passes: 6}]
  - kind: read
    show: {model: dates, source: 3 March 2021, step: 11}
    point: cross
    text:
      en: |
        The same design, trained on other pairs, rewrites dates. Nothing in its code knows about months.
        Pick other models at the top left: they all share this one design.
      zh: |
        同样的结构，换一批文本对来训练，就能改写日期。它的代码里没有任何关于月份的知识。
        在左上角换几个模型试试：它们都是同一种结构。
    claims: [{lane: 0, output: 2021-03-03}]
exercises: [greedy]
