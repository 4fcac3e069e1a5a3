title:
  en: Teacher forcing and the loss
  zh: 教师强制与损失
steps:
  - kind: read
    show: {model: reverse, source: 31415, lanes: [{decoder: teacher-forced, per_input: {reference: "51413"}}, {decoder: greedy}], step: 1}
    point: lane1
    text:
      en: This is what training sees. The decoder reads BEGIN and the right answer, and should write the right answer and END. It takes one pass. A slot's loss is −log of the probability that it gave to the answer.
      zh: 这就是训练时的样子：解码器读入 BEGIN 和正确答案，应当写出正确答案和 END，只需一遍。一个槽位的损失，是它给答案的概率取 −log。
    claims: [{lane: 0, passes: 1, loss_below: 0.5}]
  - kind: predict
    point: lane1
    text:
      en: We change the reference to 51913, which is wrong in its third digit. Which slot gets the highest loss?
      zh: 把参考答案改成 51913（第三个数字是错的）。哪个槽位的损失最大？
    choices:
      - {en: The one that should write 9, zh: 应当写出 9 的那个}
      - {en: The last one, zh: 最后一个}
      - {en: All get the same, zh: 都一样}
    answer: 1
  - kind: try
    point: lane1
    text:
      en: Type 51913 into “reference”, press Enter, and click the slots.
      zh: 在“参考答案”里输入 51913，按回车，再逐个点击槽位。
  - kind: check
    show:
      model: reverse
      source: 31415
      lanes: [{decoder: teacher-forced, per_input: {reference: "51913"}}, {decoder: greedy}]
      picks: [{slot: 2}, null]
    point: lane1
    text:
      en: The model was sure of 4, and the reference says 9. Being sure and wrong costs the most. The mean of these losses is the AR curve in the Train tab.
      zh: 模型确信该写 4，参考答案却是 9。自信而错误的代价最大。这些损失的平均值，就是“训练”页里的自回归曲线。
    claims: [{lane: 0, worst_slot: 2, output_at: [2, 4]}]
exercises: [teacher_forcing, loss]
