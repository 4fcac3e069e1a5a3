title:
  en: All at once, and how long?
  zh: 一次写完，该写多长？
steps:
  - kind: read
    show: {model: reverse, source: 3141592, lane: 1, step: 1}
    point: lanes
    text:
      en: |
        The orange lane is non-autoregressive (NAT). It reads blank slots, shown as BEGIN, and fills them all in one pass, where the blue lane takes eight.
        It must know the number of slots first. Here a small network predicts it; see the row “length”.
      zh: |
        橙色一栏是非自回归（NAT）解码：它读入空槽位（显示为 BEGIN），一遍全部填完，而蓝色一栏要八遍。
        它必须先知道槽位的数量。这里由一个小网络来预测，见“长度”一行。
    claims: [{lane: 0, passes: 8}, {lane: 1, passes: 1, output: 2951413, masked: false}]
  - kind: predict
    point: lane2
    text:
      en: What if the length is wrong, and the decoder gets 9 slots for 7 digits?
      zh: 如果长度错了，7 个数字却给了 9 个槽位，会怎样？
    choices:
      - {en: It leaves two slots empty, zh: 空着两个槽位}
      - {en: It writes nine digits, zh: 写出九个数字}
    answer: 2
  - kind: try
    point: lane2
    text:
      en: In the row “length”, click 9.
      zh: 在“长度”一行里点 9。
  - kind: check
    show: {model: reverse, source: 3141592, lanes: [{}, {decoder: nat-length, per_input: {length: 9}}], lane: 1, step: 1}
    point: lane2
    text:
      en: In this mode it was taught that every slot holds a token, so it cannot repair a wrong length.
      zh: 在这种模式下，它学到的是每个槽位都要有词元，所以无法弥补错误的长度。
    claims: [{lane: 1, tokens: 9}]
  - kind: read
    show: {model: reverse, source: 3141592, lanes: [{}, {decoder: nat-end}], lane: 1, step: 8}
    point: lane2
    text:
      en: The other way is to offer too many slots and let the decoder write END. All that follows the first END is dropped. Now set “slots” to 5, and see what goes wrong.
      zh: 另一种办法是多给一些槽位，让解码器自己写 END，第一个 END 之后的全部丢弃。现在把“槽位数”改成 5，看看会出什么问题。
    claims: [{lane: 1, output: 2951413, passes: 1}]
