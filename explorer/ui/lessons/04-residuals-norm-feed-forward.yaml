title:
  en: Residuals, layer norm and feed-forward
  zh: 残差、层归一化与前馈网络
steps:
  - kind: read
    show: {model: reverse, source: 3141592, tab: inside, inside: {stop: encoder.feed_forward.feed_forward}}
    point: stop
    text:
      en: Attention moves information between positions. The feed-forward network then works on each position alone. It widens the vector, sets the negative numbers to zero, and narrows it again.
      zh: 注意力在位置之间搬运信息，前馈网络则单独处理每个位置：先把向量变宽，把负数置零，再变窄。
    claims: [{config: {activation: relu}}]
  - kind: read
    show: {model: reverse, source: 3141592, tab: inside, inside: {stop: encoder.feed_forward.norm}}
    point: stop
    text:
      en: Layer norm keeps the numbers at a steady size. This model applies it before each sublayer. The paper applied it after the sum, which is harder to train; the Train tab has an experiment on that.
      zh: 层归一化让数值保持稳定的大小。这个模型在每个子层之前做归一化。论文是在相加之后做，那样更难训练；“训练”页有对应的实验。
    claims: [{config: {norm: before}}]
  - kind: predict
    show: {model: reverse, source: 3141592, tab: inside, inside: {stop: encoder.self.sum}}
    point: stop
    text:
      en: A sublayer's result is added to the token's vector; that is the residual. What if the result replaced the vector instead?
      zh: 子层的结果会加到词元的向量上，这就是残差。如果改成用结果替换向量，会怎样？
    choices:
      - {en: Little would change, zh: 没什么变化}
      - {en: The model would learn faster, zh: 模型学得更快}
      - {en: The model would hardly learn, zh: 模型几乎学不会}
    answer: 3
  - kind: try
    show: {model: reverse, tab: train}
    experiment: residuals
    point: run
    text:
      en: Train one model with residuals and one without.
      zh: 分别训练一个有残差和一个没有残差的模型。
  - kind: check
    point: run
    text:
      en: At the start, attention is close to an average over all tokens. Without the residual, that average is all that a token has left, and it forgets which token it was and where it stood.
      zh: 训练之初，注意力近似于对所有词元求平均。没有残差，词元就只剩下这个平均值，忘了自己是谁、在哪里。
    claims: [{experiment: residuals, first_above: 95, second_below: 10}]
exercises: [layer_norm, feed_forward]
