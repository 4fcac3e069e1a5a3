title:
  en: Self-attention and heads
  zh: 自注意力与多头
steps:
  - kind: read
    show: {model: translate, source: Mi hermana trabaja en un hospital pequeño., tab: attention, kind: encoder, heads: {encoder: [0, 0]}, step: 99}
    point: encoder
    text:
      en: In self-attention, every token looks at every token of the same sequence. A row is the token that asks (the query); a column is the token that is looked at (the key). The stronger the colour, the more weight.
      zh: 在自注意力中，每个词元都会看同一序列里的所有词元。行是发问的词元（查询），列是被看的词元（键）。颜色越醒目，权重越大。
  - kind: read
    point: encoder
    text:
      en: Click a strong cell, and scroll down to its arithmetic. A query times a key gives a score; the softmax turns a row of scores into weights that add up to 1; the weights mix the values.
      zh: 点一个颜色醒目的格子，向下滚动查看它的计算：查询乘以键得到分数；softmax 把一行分数变成和为 1 的权重；再用权重混合各个值。
  - kind: predict
    point: encoder
    text:
      en: Each layer has four heads, and all four read the same vectors. Do they end up looking at the same places?
      zh: 每层有四个头，读的都是同样的向量。它们最终会看同样的地方吗？
    choices:
      - {en: "Yes, they are copies of each other", zh: 会，它们互为副本}
      - {en: "No, each finds a pattern of its own", zh: 不会，各有各的模式}
    answer: 2
  - kind: try
    point: heads
    text:
      en: Point at or tap the encoder's thumbnails, one after the other. Find a head that looks at the previous token.
      zh: 依次指向或点击编码器的缩略图，找一个总看前一个词元的头。
  - kind: check
    point: ablation
    text:
      en: |
        Each head has its own projections, starts from other random numbers, and settles on its own job.
        A striking picture does not prove that a head is needed. Press “Rank all heads” to see which ones this sentence depends on.
      zh: |
        每个头有自己的投影矩阵，从不同的随机数出发，最终各司其职。
        图案醒目并不能证明这个头必不可少。按“给所有头排序”，看看这句话真正依赖哪些头。
    claims: [{has_head: [encoder, previous]}, {patterns_at_least: [encoder, 3]}, {config: {heads: 4}}]
exercises: [attention, heads]
