title:
  en: Embeddings and positions
  zh: 嵌入与位置
steps:
  - kind: read
    show: {model: reverse, source: 3141592, tab: inside, inside: {stop: encoder.embedding, column: 1}}
    point: stop
    text:
      en: Each token picks a row of numbers from a learned table. Under “Follow”, click the first 1, then the second. The numbers are the same.
      zh: 每个词元从一张可学习的表里取出一行数。在“跟踪”里先点第一个 1，再点第二个 1：数值完全一样。
    claims: [{same_vector: [encoder.embedding, 1, 3]}]
  - kind: read
    show: {model: reverse, source: 3141592, tab: inside, inside: {stop: encoder.positions, column: 1}}
    point: stop
    text:
      en: So a vector for the position is added, and now the two 1s differ. Here those vectors are fixed waves, as in the paper. See the stripes in the table.
      zh: 所以要再加上一个位置向量，两个 1 就不同了。这里的位置向量和论文一样，是固定的波形。看看表里的条纹。
    claims: [{other_vector: [encoder.0.self.input, 1, 3]}, {config: {positions: sinusoidal}}]
  - kind: read
    show: {model: dates, source: 3 March 2021, tab: inside, inside: {stop: encoder.positions}}
    point: stop
    text:
      en: This model learned its table of positions instead, starting from random numbers. It has no stripes, and works too.
      zh: 这个模型的位置表是从随机数学出来的。它没有条纹，同样管用。
    claims: [{config: {positions: learned}}, {lane: 0, output: 2021-03-03}]
  - kind: predict
    text:
      en: Suppose we add no positions at all, and train a model to reverse digits. What happens?
      zh: 假如完全不加位置向量，再训练模型把数字倒序，会怎样？
    choices:
      - {en: "It learns, only more slowly", zh: 能学会，只是慢一些}
      - {en: It cannot learn the task, zh: 学不会}
    answer: 2
  - kind: try
    show: {model: reverse, tab: train}
    experiment: positions
    point: run
    text:
      en: Train two models that differ only in this.
      zh: 训练两个只有这一点不同的模型。
  - kind: check
    point: run
    text:
      en: Without positions, 123 and 321 give the encoder the same set of vectors. The model can learn which digits to write, but never in which order.
      zh: 没有位置向量时，123 和 321 在编码器看来是同一组向量。模型能学会该写哪些数字，却永远学不会顺序。
    claims: [{experiment: positions, first_above: 95, second_below: 10}]
exercises: [sinusoidal_positions]
