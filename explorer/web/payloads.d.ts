// Made by `python -m scripts.make_types` from Python's own types. Do not edit.

export type Attributes = Record<string, any>;
export type PageNode = [tag: string, attributes: Attributes, children: (PageNode | string)[]];

export interface LaneChoice {
  decoder: (string | null);
  options: Record<string, (number | null)>;
  per_input: Record<string, any>;
}

export interface Pick {
  frame: number;
  hypothesis: number;
  slot: (number | null);
}

export interface WhyChoice {
  method: (("occlusion" | "gradient-x-input" | "integrated-gradients" | "patching") | null);
  whole: boolean;
  second: (string | null);
}

export interface InsideChoice {
  stop: string;
  layer: number;
  head: number;
  column: number;
}

export interface LearningChoice {
  answer: (string | null);
  snapshot: (number | null);
  matrix: string;
  cell: ([number, number] | null);
  rate: number;
}

export interface At {
  lane: (0 | 1);
  frame: number;
  hypothesis: number;
  slot: number;
  head: [("encoder" | "decoder" | "cross"), number, number];
  heads: Record<("encoder" | "decoder" | "cross"), [number, number]>;
  cell: [number, number];
}

export interface TaskForm {
  preset: string;
  settings: Record<string, any>;
  data: (string | null);
}

export interface TrainChoice {
  preset: string;
  settings: Record<string, any>;
  data: (string | null);
  task: string;
  other_tasks: Record<string, TaskForm>;
  watch: string[];
  awaiting: (string | null);
  overlay: Record<string, boolean>;
  publishing: (string | null);
  renaming: (string | null);
}

export interface Scene {
  tab: ("overview" | "decode" | "attention" | "inside" | "compare" | "train");
  model: (string | null);
  source: (string | null);
  prompt: Record<string, string>;
  lanes: [LaneChoice, LaneChoice];
  off: [("encoder" | "decoder" | "cross"), number, number][];
  snapshot: (number | null);
  step: (number | null);
  lane: (0 | 1);
  alone: boolean;
  picks: [(Pick | null), (Pick | null)];
  heads: Record<("encoder" | "decoder" | "cross"), [number, number]>;
  kind: ("encoder" | "decoder" | "cross");
  cell: ([number, number] | null);
  ranking: boolean;
  why: WhyChoice;
  snapshot_slider: (number | null);
  inside: InsideChoice;
  learning: LearningChoice;
  lesson: (string | null);
  lesson_step: number;
  language: string;
  progress: Record<string, number>;
  clip: (string | null);
  code: string;
  own_parts: Record<string, boolean>;
  at: At;
  comparing: number;
  sweep: string;
  rivals: Record<string, boolean>;
  answer: (number | null);
  sidebar: (("lessons" | "share") | null);
  opening: boolean;
  train: TrainChoice;
  changes: number;
  undo: [Record<string, any>[], Record<string, any>[]];
  drafts: Record<string, (string | null)>;
}

export interface Setup {
  layout: PageNode[];
  scene: Scene;
  traced: string[];
  shown: string[];
  link_version: number;
  words: Record<string, Record<string, string>>;
  glossary: Record<string, Record<string, [string, string]>>;
  upload_megabytes: number;
  code_milliseconds: number;
  plotly: string;
  start: string;
}

export interface Reply {
  nodes: (PageNode[] | null);
  set: Record<string, any>;
  data: any;
  again: number;
  download: string;
  play: string;
  reveal: string;
  notice: string;
  error: string;
  held: string;
  start: string;
}

export interface PanelView {
  name: string;
  needs: string[];
  traced: boolean;
  always: boolean;
}

export interface Vectors {
  data: string;
  width: number;
  top: number;
}

export interface EncoderView {
  inputs: (Vectors | null);
  outputs: Vectors;
  adds_positions: boolean;
}

export interface LengthView {
  count: number;
  chance: string;
}

export interface HypothesisView {
  slots: number[];
  focus: number;
  caption: string;
}

export interface Frame {
  hypotheses: HypothesisView[];
  shown: [number, number];
  status: string;
  causal: boolean;
  room: number;
  together: boolean;
  edit: (("pin" | "prefix") | null);
  expected: string;
  branches: PageNode[];
  candidates: PageNode[];
}

export interface Bar {
  token: number;
  label: string;
  share: number;
  second: (number | null);
  text: string;
}

export interface SlotView {
  read: string;
  written: string;
  label: string;
  token: number;
  shade: number;
  mark: ("" | "forced" | "ruled" | "unchanged" | "blanked" | "pinned" | "kept" | "changed" | "dropped" | "nothing" | "merged" | "accepted" | "rejected" | "discarded");
  blank: boolean;
  repeat: boolean;
  expected: (string | null);
  loss: (string | null);
  row: number;
  bars: Bar[];
  caption: string;
}

export interface HeadTable {
  data: string;
  keys: number;
  top: number;
  peaks?: number[];
  padding?: string[];
  spans?: [number, number][];
}

export interface LaneView {
  name: string;
  decoder: string;
  family: ("ar" | "nat" | "training");
  usual: boolean;
  spread: boolean;
  output: string;
  reference: string;
  length: (LengthView | null);
  inputs: Vectors;
  adds_positions: boolean;
  frames: Frame[];
  slots: SlotView[];
  widest: string;
  header: PageNode[];
  footer: PageNode[];
  default_heads: Record<("encoder" | "decoder" | "cross"), [number, number]>;
  weights: Record<string, HeadTable>;
  descriptions: Record<string, string>;
}

export interface Axis {
  labels: string[];
  tokens?: string;
  widest?: string;
  numbered?: boolean;
  edges?: number[];
  ticks?: [number, string][];
  extra?: string;
}

export interface Spectrogram {
  width: number;
  data: string;
  share: number;
}

export interface Sound {
  rate: number;
  samples: string;
  spectrogram: (Spectrogram | null);
  legend: string;
}

export interface TraceView {
  model: string;
  about: string;
  source: string;
  families: Record<string, string>;
  encoder: EncoderView;
  steps: number;
  lanes: LaneView[];
  weights: Record<string, HeadTable>;
  descriptions: Record<string, string>;
  whole: boolean;
  layers: Record<("encoder" | "decoder" | "cross"), number>;
  heads: number;
  off: string[];
  keys: Axis;
  queries: Axis;
  sound: (Sound | null);
  notes: PageNode[];
  below: PageNode[];
  beside: PageNode[];
  text: Record<string, string>;
}

export interface Heatmap {
  rows: Axis;
  columns: Axis;
  data: string;
  top: number;
  bottom?: number;
  focus?: number;
  spectrogram?: (Spectrogram | null);
  masked_text?: string;
  printed?: boolean;
  axes?: [string, string];
}

export interface Thumbnail {
  data: string;
  keys: number;
  top: number;
}

export interface Matrix {
  name: string;
  shape: [number, number];
  rows: string[];
  columns: string[];
  values: (number | null)[];
}

export interface Equation {
  matrices: Matrix[];
  signs: string[];
  link: ("product" | "cell" | "softmax" | "join");
  cell: [number, number];
  rule: string;
  printed: boolean;
}
