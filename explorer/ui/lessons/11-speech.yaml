title:
  en: From sound to words
  zh: 从声音到文字
steps:
  - kind: read
    show: {model: speech, source: "en:27182", tab: inside, inside: {stop: encoder.sound}}
    point: stop
    text:
      en: Sound has no tokens. It is cut into frames, and each frame becomes the loudness of 40 frequency bands. Two convolutions thin these out, and the rest of the model is the same as for text.
      zh: 声音没有词元。它被切成帧，每帧变成 40 个频带上的响度。两层卷积把帧数减少，模型的其余部分与处理文本时完全一样。
    claims: [{bands: 40}]
  - kind: predict
    show: {model: speech, source: "en:27182", step: 1}
    point: cross
    text:
      en: Training never said when each word is spoken, only which words. Where will the decoder look as it writes?
      zh: 训练时只告诉模型说了哪些词，从没告诉它每个词在什么时候。解码器写字时会看哪里？
    choices:
      - {en: At the whole recording each time, zh: 每次都看整段录音}
      - {en: At the loudest moment, zh: 看最响的那一刻}
      - {en: At one word after the other, zh: 一个词接一个词地看}
    answer: 3
  - kind: try
    point: lane1
    text:
      en: Step through. Click a written token to hear the stretch that it attended to. Then record a few digits of your own.
      zh: 逐步查看。点击写出的词元，可以听到它关注的那一段。然后自己录几个英语数字试试。
  - kind: check
    show: {model: speech, source: "en:27182", step: 99}
    point: cross
    text:
      en: Cross-attention moves along the sound. The model found the words' places by itself, because that is the easiest way to get them right.
      zh: 交叉注意力沿着声音移动。模型自己找到了每个词的位置，因为这是写对它们最省力的办法。
    claims: [{lane: 0, output: two seven one eight two, shown_head: [cross, diagonal]}]
  - kind: read
    show: {model: speech, source: "en:31145", lanes: [{}, {decoder: ctc}], lane: 1, step: 1, picks: [null, {slot: 11}]}
    point: lane2
    text:
      en: CTC is the usual way to write speech down in one pass. Its slots are spread along the sound, and each writes a word or nothing (∅). Neighbours that are alike are merged, so a word that is said twice needs a ∅ in between.
      zh: CTC 是一遍写出语音内容的常用方法。它的槽位沿着声音铺开，每个写出一个词，或者什么也不写（∅）。相邻且相同的会被合并，所以同一个词说两次，中间就需要一个 ∅。
    claims: [{lane: 1, output: three one one four five, passes: 1}]
  - kind: read
    show: {model: speech-translate, source: "en:27182", step: 99}
    point: lane1
    text:
      en: Train on the same sound with Chinese targets, and it translates. No English text is made on the way.
      zh: 用同样的声音配上中文目标来训练，它就成了语音翻译。中间不会产生任何英文文本。
    claims: [{lane: 0, output: 二七一八二}]
