// What buttons and forms do that needs the browser itself: files, the microphone and the clipboard.

function addActions(page) {
  const { store } = page;

  // Any other action is the server's. A form sends the values of its fields.
  async function send(name, args, control) {
    if (control?.dataset.confirm && !confirm(control.dataset.confirm)) return;
    if (control?.busy) return;
    const fields = control?.elements && [...control.elements].filter((field) => field.localName !== "button");
    if (control) control.busy = true;
    page.tell("");
    const reply = await page.ask(name, fields?.map((field) => (field.type === "checkbox" ? field.checked : field.value)) ?? args);
    if (control) control.busy = false;
    page.apply(reply);
    page.changed();
  }
  store.fallback = (name) => (args, control) => send(name, args, control);

  async function sendFiles(action, files, multiple = false) {
    const size = files.reduce((sum, file) => sum + file.size, 0);
    if (size > page.uploadMegabytes * 2 ** 20) return page.tell(fill(page.text.too_large, { limit: page.uploadMegabytes }), true);
    page.tell(page.text.uploading);
    const paths = await Promise.all(files.map(async (file) => (await upload(file).catch(() => null))?.path));
    paths.every(Boolean) ? await send(action, multiple ? paths : paths[0]) : page.tell(page.text.upload_failed, true);
  }

  let recorder = null;
  async function record(action, button) {
    if (recorder) return recorder.stop();
    if (!navigator.mediaDevices) return page.tell(page.text.no_microphone_http, true);
    const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch(() => null);
    if (!stream) return page.tell(page.text.no_microphone, true);
    recorder = new MediaRecorder(stream);
    const limit = setTimeout(() => recorder.stop(), 29_000);
    recorder.ondataavailable = ({ data }) => {
      clearTimeout(limit);
      stream.getTracks().forEach((track) => track.stop());
      recorder = null;
      delete button.dataset.recording;
      sendFiles(action, [new File([data], page.text.microphone)]);
    };
    button.dataset.recording = "";
    recorder.start();
  }

  Object.assign(store.actions, {
    record,
    run({ source, also }, control) {
      const field = page.root.querySelector("#source input");
      if (field && source) field.value = source;
      if (field) field.given.value = field.value; // so that the server's echo of it does not replace the next typing
      control.ownerDocument.activeElement?.closest("#source") && document.activeElement.blur(); // the arrow keys now step
      page.tell("");
      page.retrace();
      store.set({ ...also, source: source ?? field.value });
    },
    upload(action, input) {
      if (input.files.length) sendFiles(action, [...input.files], input.multiple).finally(() => (input.value = ""));
    },
    copy(done) {
      page.root.querySelector("#link").select();
      if (document.execCommand("copy")) page.tell(done); // navigator.clipboard is withheld over plain HTTP
    },
  });
  // Brings something into view once, when the element that asks for it first appears.
  widgets.reveal = (element, selector) => {
    element.timer ??= setTimeout(() => {
      const target = page.root.querySelector(selector);
      const { top, height } = target?.getBoundingClientRect() ?? {};
      if (height > innerHeight * 0.6 && top > 0 && top < innerHeight / 2) return; // tall, and its beginning is in view
      target?.scrollIntoView({ behavior: "smooth", block: "nearest" });
    }, 400);
  };
  widgets.link = (input, { base, fragment }) => (input.value = (base || location.origin + location.pathname) + fragment);
}
