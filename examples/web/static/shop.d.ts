// What the page and its server say to each other.

export type Signal = "view" | "like";
export type WindowName = "trending" | "rising" | "today";

export interface Choices {
  country: string | null;
  category: string | null;
  price: number | null;
  cap: number | null;
  why: { item: string; window: WindowName } | null;
}

export type Click =
  | { action: "view" | "like" | "unlike" | "sell-out" | "restock"; item: string }
  | { action: "weigh"; signal: Signal; weight: number }
  | { action: "unleash" | "retract" };

export interface Answer {
  commands: string[];
  changed: boolean;
  error: string | null;
  /** The error was the whole shop's, and not this click's. */
  outage: boolean;
}

export interface Details {
  item: string;
  score: number;
  rank: number | null;
  previous: number | null;
  values: Record<Signal, number>;
  mine: Record<Signal, number> | null;
  visible: boolean;
  tags: string[];
  data: { name?: string; icon?: string; price?: number; brand?: string; seller?: string } | null;
}

export interface Part<Reply> {
  reply: Reply;
  command: string;
}

export interface Shop extends Record<WindowName, Part<Details[]>> {
  choices: Choices;
  weights: Record<Signal, number>;
  /** How long each list would be with what is sold out, and then with no filters either. */
  lengths: Record<WindowName, { withSoldOut: number; unfiltered: number }>;
  products: Part<Details[]>;
  brands: Part<{ group: string; score: number; top: string[] }[]>;
  likes: Part<string[]>;
  bot: Part<string[]>;
  why?: Part<{ details: Details; reasons: string[] }>;
  history?: Part<[start: string, score: number][]>;
}

/** The answers to the oldest clicks, and then the shop as it stands or why it can't be read. */
export interface Update {
  answers: Answer[];
  shop?: Shop;
  trouble?: string;
}
