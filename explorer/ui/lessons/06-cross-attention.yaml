title:
  en: Cross-attention
  zh: 交叉注意力
steps:
  - kind: read
    show: {model: reverse, source: 3141592, step: 1}
    point: cross
    text:
      en: Cross-attention is the decoder's only view of the input. The rows are the decoder's slots, and the columns are the input's tokens. So far there is one row.
      zh: 交叉注意力是解码器看到输入的唯一途径。行是解码器的槽位，列是输入的词元。目前只有一行。
  - kind: predict
    point: cross
    text:
      en: This model writes digits backwards. Which shape will the finished map have?
      zh: 这个模型把数字倒着写。最终的图会是什么形状？
    choices:
      - {en: A line from the top left to the bottom right, zh: 从左上到右下的斜线}
      - {en: A line from the top right to the bottom left, zh: 从右上到左下的斜线}
      - {en: An even colour all over, zh: 颜色处处均匀}
    answer: 2
  - kind: try
    point: cross
    text:
      en: Press Play, or step with →.
      zh: 按“播放”，或用 → 逐步查看。
  - kind: check
    show: {model: reverse, source: 3141592, step: 99}
    point: cross
    text:
      en: To write the first digit, the decoder looks at the last one, and so on. Nobody told it to; it saw only pairs of inputs and outputs.
      zh: 写第一个数字时，解码器看的是最后一个，依此类推。没有人这样教它，它只见过成对的输入和输出。
    claims: [{lane: 0, output: 2951413, shown_head: [cross, backwards]}]
  - kind: read
    show: {model: translate, source: Ella compró una bicicleta azul., heads: {cross: [1, 2]}, step: 99}
    point: cross
    text:
      en: In translation, some heads follow the words, as this one does. Spanish puts “azul” after the noun, and English puts “blue” before it, so the line has a kink.
      zh: 在翻译中，有些头会跟着词走，这个头就是如此。西班牙语把“azul”放在名词之后，英语把“blue”放在名词之前，所以斜线拐了一个弯。
    claims: [{lane: 0, looks: [blue, azul]}]
