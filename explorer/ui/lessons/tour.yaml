title:
  en: The two-minute tour
  zh: 两分钟导览
steps:
  - kind: read
    show: {tab: overview, model: translate, source: Mi hermana tiene un gato negro., step: 1}
    point: encoder_stack
    text:
      en: This is a real Transformer, translating a sentence. On the left, the encoder reads the whole input, once. Each token looks at the others, and leaves at the top as a vector that knows its context.
      zh: 这是一个真实的 Transformer，正在翻译一个句子。左边的编码器把整个输入读一遍。每个词元都会看其他词元，然后变成一个了解上下文的向量，从顶部离开。
    claims: [{lane: 0, output: My sister has a black cat.}]
  - kind: read
    show: {tab: overview, model: translate, source: Mi hermana tiene un gato negro., step: 2}
    point: decoder_stack
    text:
      en: On the right, the decoder writes the translation. It reads what it has written so far, and gives every possible next token a probability. The likeliest one loops round, and is read in the next pass.
      zh: 右边的解码器写出译文。它读入已经写出的内容，给每个可能的下一个词元一个概率。最可能的那个会绕回来，在下一遍被读入。
  - kind: read
    show: {tab: overview, model: translate, source: Mi hermana tiene un gato negro., step: 5}
    point: ribbons
    text:
      en: The purple ribbons are cross-attention, the decoder's only view of the input. The wider a ribbon, the more it takes from that token. To write “black”, it skips “gato” and looks at “negro”.
      zh: 紫色的带子是交叉注意力，是解码器看到输入的唯一途径。带子越宽，它从那个词元取得的越多。要写“black”时，它跳过“gato”，去看“negro”。
    claims: [{lane: 0, looks: [black, negro]}]
  - kind: try
    point: transport
    text:
      en: Press Play to watch it all, in the order in which it is computed. Point at any token to follow it.
      zh: 按“播放”，按计算的先后顺序看完整个过程。指向任意词元即可跟踪它。
  - kind: read
    show: {tab: overview, model: translate, source: Mi hermana tiene un gato negro., step: 5, lane: 1}
    point: switch
    text:
      en: The same model can also write all its tokens at once. This is NAT. It predicts the length, and fills that many blank slots in one pass. The loop and the mask are gone, so it is quicker, but no slot knows what the others will choose.
      zh: 同一个模型也能一次写出所有词元，这就是 NAT。它先预测长度，再在一遍之内填满这么多个空白槽位。循环和掩码都没有了，所以更快，但每个槽位都不知道别的槽位会选什么。
  - kind: read
    show:
      tab: overview
      model: translate
      source: Mi hermana tiene un gato negro.
      step: 5
      lane: 1
      lanes: [{}, {decoder: teacher-forced, per_input: {reference: My sister has a black cat.}}]
    point: switch
    text:
      en: In training, the decoder reads the right answer instead of its own. Each slot gets a loss, which is large where the right token got little probability. Training changes the weights to make the losses small.
      zh: 训练时，解码器读入的是正确答案，而不是它自己写的内容。每个槽位得到一个损失，正确词元的概率越低，损失越大。训练就是调整权重，让损失变小。
  - kind: try
    show: {tab: overview, model: translate, source: Mi hermana tiene un gato negro.}
    point: input
    text:
      en: Now type a sentence of your own, or pick “Translate from English”. Click any block to see its arithmetic. A word with a dotted line under it explains itself, and the lessons go deeper.
      zh: 现在输入你自己的句子，或者选择“从英语翻译”。点击任意模块可以看到它的算式。带点状下划线的词会自己给出解释，课程里有更深入的内容。
