// Encodes interleaved stereo samples as a 16-bit WAV file.

const CHANNEL_COUNT = 2;
const BYTES_PER_SAMPLE = 2;
const MAX_SAMPLE_VALUE = 32767;
const WAVE_FORMAT_PCM = 1;

/** @type {(id: string, content: Blob) => Blob} */
const encodeRiffChunk = (id, content) => new Blob([id, Uint32Array.of(content.size), content]);

/** @type {(chunks: Float32Array[], sampleRate: number) => Blob} */
export function encodeWav(chunks, sampleRate) {
  let peak = 1; // the mix of a full band would clip
  for (const samples of chunks) for (const sample of samples) peak = Math.max(peak, Math.abs(sample));
  const pcmChunks = chunks.map(
    (samples) => new Int16Array(samples.map((sample) => (sample / peak) * MAX_SAMPLE_VALUE)),
  );
  const bytesPerFrame = CHANNEL_COUNT * BYTES_PER_SAMPLE;
  const format = new Blob([
    Uint16Array.of(WAVE_FORMAT_PCM, CHANNEL_COUNT),
    Uint32Array.of(sampleRate, sampleRate * bytesPerFrame),
    Uint16Array.of(bytesPerFrame, 8 * BYTES_PER_SAMPLE),
  ]);
  const content = new Blob(["WAVE", encodeRiffChunk("fmt ", format), encodeRiffChunk("data", new Blob(pcmChunks))]);
  return new Blob([encodeRiffChunk("RIFF", content)], { type: "audio/wav" });
}
