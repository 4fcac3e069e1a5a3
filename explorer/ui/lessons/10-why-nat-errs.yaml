title:
  en: Why NAT errs, and how refinement helps
  zh: 非自回归为何出错，修正如何补救
steps:
  - kind: predict
    show: {model: two-answers, source: 3141592, lanes: [{decoder: greedy}, {decoder: sample}], step: 1}
    point: lane1
    text:
      en: This model sorts digits, upwards or downwards; both are right. So its first token is a toss-up between 1 and 9. What will NAT write, with every slot choosing alone?
      zh: 这个模型给数字排序，升序降序都算对，所以第一个词元在 1 和 9 之间难分高下。非自回归时每个槽位各自选择，它会写出什么？
    choices:
      - {en: Always one of the two orders, zh: 总是两种顺序之一}
      - {en: Often a mixture of both, zh: 常常是两种的混合}
    answer: 2
    claims: [{lane: 0, unsure_slot: 0}]
  - kind: try
    show: {model: two-answers, source: 3141592, lane: 1, step: 1}
    point: lane2
    text:
      en: Click the orange slots and look at their alternatives. Try the other examples too.
      zh: 点击橙色的槽位，看看各自的候选。也试试其他示例。
  - kind: check
    show: {model: two-answers, source: 3141592, lane: 1, step: 99, picks: [null, {slot: 2}]}
    point: lanes
    text:
      en: Each slot makes a sensible choice, but none knows what the others chose. The third slot took its 4 from the falling order, 9543211. AR reads its own first token, and so commits to one order. In translation the same fault shows as repeated or missing words.
      zh: 每个槽位的选择都有道理，但谁也不知道别人选了什么：第三个槽位的 4 来自降序的 9543211。自回归会读到自己写的第一个词元，因此能坚持一种顺序。在翻译中，同样的毛病表现为重复或漏词。
    claims: [{lane: 0, among: [1123459, 9543211]}, {lane: 1, output: 1143459}]
  - kind: read
    show: {model: two-answers, source: 3141592, lanes: [{}, {decoder: mask-predict}], lane: 1, step: 1}
    point: lane2
    text:
      en: |
        Mask-Predict keeps the surest tokens, blanks the others and fills them again, now able to see what was kept. Step through, and watch the slots come to agree.
        Here one model does both AR and NAT. Production NAT models are usually trained apart, on an AR model's outputs, which leaves fewer right answers to mix. Lesson 12 tries that.
      zh: |
        Mask-Predict 保留最有把握的词元，把其余的清空重填，这时它能看到保留下来的内容。逐步查看，各槽位会渐渐达成一致。
        这里由同一个模型完成自回归和非自回归解码。实际使用的非自回归模型通常单独训练，以自回归模型的输出为目标，这样可混淆的正确答案就少了。第 12 课会试一试。
    claims: [{lane: 1, among: [1123459, 9543211]}]
exercises: [mask_predict]
