// The microphone. Its Stop button is among the messages, so it stays in view whatever else the user does.

/** @import { Page } from "./page.js" */

const LONGEST = 29_000; // milliseconds

/**
 * @param {Page} page
 * @param {(action: string, files: File[]) => unknown} sendFiles
 */
export function createRecorder({ messages, words }, sendFiles) {
  /** @type {MediaRecorder | null} */
  let recorder = null;
  let starting = false;
  const stop = () => recorder?.state === "recording" && recorder.stop();

  /** @param {string} action is given the recording */
  async function start(action) {
    if (recorder || starting) return stop();
    if (!navigator.mediaDevices) return messages.tell(words().no_microphone_http, true);
    starting = true;
    const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch(() => null);
    starting = false;
    if (!stream) return messages.tell(words().no_microphone, true);
    const limit = setTimeout(stop, LONGEST);
    recorder = new MediaRecorder(stream);
    recorder.ondataavailable = ({ data }) => {
      clearTimeout(limit);
      for (const track of stream.getTracks()) track.stop();
      recorder = null;
      messages.set({ recording: false });
      sendFiles(action, [new File([data], words().microphone)]);
    };
    recorder.start();
    messages.set({ recording: true });
  }
  return { start, stop };
}
