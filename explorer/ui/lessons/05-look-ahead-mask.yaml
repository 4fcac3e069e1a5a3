title:
  en: The look-ahead mask
  zh: 前瞻掩码
steps:
  - kind: read
    show: {model: add, source: 128+367, lanes: [{decoder: teacher-forced}, {}], step: 1}
    point: decoder
    text:
      en: In training, the decoder gets the whole right answer at once, shifted by one, and each slot must write the next token. The grey triangle is the mask. It hides all later slots.
      zh: 训练时，解码器一次拿到整个正确答案（向后错一位），每个槽位要写出下一个词元。灰色的三角形就是掩码：它遮住了后面所有的槽位。
    claims: [{lane: 0, output: 495, passes: 1, masked: true}]
  - kind: predict
    point: decoder
    text:
      en: We take the mask away in training. What happens to the training loss, and to the sums that the model writes afterwards?
      zh: 如果训练时去掉掩码，训练损失会怎样？之后模型算加法的结果又会怎样？
    choices:
      - {en: Both get worse, zh: 都变差}
      - {en: Both get better, zh: 都变好}
      - {en: "The loss gets better, the sums worse", zh: 损失变好，加法结果变差}
    answer: 3
  - kind: try
    show: {model: add, tab: train}
    experiment: mask
    point: run
    text:
      en: Train both, and compare the plot of the loss with that of the score.
      zh: 把两个模型都训练出来，对比损失图和得分图。
  - kind: check
    point: run
    text:
      en: Without the mask, the token to write is sitting in the next slot, and copying is easier than adding. When the model decodes, there is no next slot to copy from. A low loss can mean a leak.
      zh: 没有掩码时，要写的词元就在下一个槽位里，照抄比做加法容易得多。可是解码时并没有下一个槽位可抄。损失很低，也可能是答案泄露了。
    claims: [{experiment: mask, first_above: 50, second_below: 10, second_loss_lower: true}]
exercises: [look_ahead_mask]
