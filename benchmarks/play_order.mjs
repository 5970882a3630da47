// Reads JSON lines, each a list of [repeatOpen, repeatPlays, endings, directions], and prints alphaTab's bar order for each.
import * as alphaTab from "@coderline/alphatab";
import { createInterface } from "node:readline";

const { model, midi } = alphaTab;

function getDirection(name) {
  const identifier = name.replace("Da Segno", "Dal Segno").replace(" al ", " Al ").replaceAll(" ", "");
  return model.Direction[(name.startsWith("Da ") ? "Jump" : "Target") + identifier];
}

for await (const line of createInterface({ input: process.stdin })) {
  const score = new model.Score();
  for (const [repeatOpen, repeatPlays, endings, directions] of JSON.parse(line)) {
    const bar = new model.MasterBar();
    bar.isRepeatStart = repeatOpen;
    bar.repeatCount = repeatPlays;
    bar.alternateEndings = endings.reduce((mask, number) => mask | (1 << (number - 1)), 0);
    for (const name of directions) bar.addDirection(getDirection(name));
    score.addMasterBar(bar);
  }
  const file = new midi.MidiFile();
  const generator = new midi.MidiFileGenerator(score, null, new midi.AlphaSynthMidiFileHandler(file));
  generator.generate();
  console.log(JSON.stringify(generator.tickLookup.masterBars.map((played) => played.masterBar.index)));
}
