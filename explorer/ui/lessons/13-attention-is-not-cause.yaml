title:
  en: Looking is not needing
  zh: 看向哪里，不等于靠哪里
steps:
  - kind: read
    show: {model: sort, source: 3141592, tab: attention, heads: {cross: [1, 2]}, step: 2}
    point: cross
    text:
      en: This model sorts digits, and is writing the second “1”. The head on show puts nearly all its weight on the “2”.
      zh: 这个模型给数字排序，现在正在写第二个“1”。图中这个头几乎把全部权重都放在“2”上。
    claims: [{lane: 0, output_at: [1, 1], weight_above: [1, 6, 0.9]}]
  - kind: predict
    point: cross
    text:
      en: We hide one digit of the input at a time. Which one can the second “1” not do without?
      zh: 我们每次遮住输入中的一个数字。写第二个“1”离不开哪个数字？
    choices:
      - {en: "The “2”, where the head looks", zh: 这个头看向的“2”}
      - {en: Either of the two “1”s, zh: 两个“1”中的任何一个}
      - {en: Every digit alike, zh: 每个数字都一样}
    answer: 2
  - kind: check
    show: {model: sort, source: 3141592, tab: attention, heads: {cross: [1, 2]}, step: 2, why: {method: occlusion}}
    point: why
    text:
      en: Without the “2”, the model writes its second “1” as surely as before. Hide one of the two “1”s, and it does not. Attention shows where one head reads. It does not show whether what it reads there decides anything.
      zh: 遮住“2”，模型照样很有把握地写出第二个“1”；遮住任何一个“1”，它就不写了。注意力显示的是一个头从哪里读取，并不说明读到的东西是否起了决定作用。
    claims: [{lane: 0, needs_only: [1, [1, 3]]}]
  - kind: read
    show:
      model: qa
      source: The cat went to the garden. The dog ran to the barn. Where is the cat?
      tab: attention
      step: 3
      why: {method: patching, second: "The cat went to the garden. The dog ran to the barn. Where is the dog?"}
    point: why
    text:
      en: Nor does a column hold only its own word. The second input asks for the dog, so just one word differs. At the input, swapping that word's vector swaps the answer. One layer later, it is the vector at “garden” that does so, because self-attention has carried the question there.
      zh: 一列里装的也不只是它自己的那个词。第二个输入问的是狗，所以只有一个词不同。在输入处，换掉这个词的向量就能调换答案；过了一层，起作用的却是“garden”处的向量，因为自注意力已经把问题带到了那里。
    claims: [{lane: 0, swaps_at: [2, barn, [[17], [5]]]}]
  - kind: try
    point: why
    text:
      en: Put the cat back into the second input's question, and change its “garden” to “park”. Does the place that matters still move? Then try the other three buttons.
      zh: 把第二个输入的问题改回问猫，再把其中的“garden”改成“park”。起作用的位置还会移动吗？然后试试另外三个按钮。
