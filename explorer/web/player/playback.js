// The clock of the Play button.

export function createPlayback() {
  let [playing, paused, timer] = [false, false, 0];

  function stop() {
    clearTimeout(timer);
    [playing, paused] = [false, false];
  }

  return {
    stop,
    isPlaying: () => playing,
    wasPaused: () => paused,
    pause() {
      stop();
      paused = true;
    },
    /**
     * @param {() => void} first shows the first step
     * @param {() => number} duration of the step that is shown, in milliseconds
     * @param {() => void} onward shows the next step, and may stop
     */
    start(first, duration, onward) {
      /** @param {() => void} show */
      const turn = (show) => {
        show();
        if (playing) timer = setTimeout(turn, duration(), onward);
      };
      playing = true;
      turn(first);
    },
  };
}
