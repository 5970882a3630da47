"""Observes the sound that the studio's page sends to the speakers."""

# It keeps an analyser on the input of the audio destination.
_TAP_SCRIPT = """
const connect = AudioNode.prototype.connect;
AudioNode.prototype.connect = function (target, ...rest) {
  if (target instanceof AudioDestinationNode) connect.call(this, (window.analyser = new AnalyserNode(this.context)));
  return connect.call(this, target, ...rest);
};
window.isAudible = (threshold = 0.001) => {
  const samples = new Float32Array(2048);
  window.analyser?.getFloatTimeDomainData(samples);
  return samples.some((sample) => Math.abs(sample) > threshold);
};
addEventListener("load", async () => (window.player = (await import("/playback/player.js")).player));
"""


def tap_audio(studio):
    """Call it before the page is loaded. It defines `isAudible()` and `player` there."""
    studio.page.add_init_script(_TAP_SCRIPT)


def wait_until(studio, condition):
    """`condition` is a JavaScript expression."""
    studio.page.wait_for_function(f"() => window.player && ({condition})", polling=20)
