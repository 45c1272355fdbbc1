// What the console's views give. Ids are in the spelling of id.rs.

type Params = Record<string, string>;
type Child = Node | string | false | null | undefined | Child[];

interface Signal {
  kind: "count" | "toggle" | "rating";
  weight: number;
  floor: boolean;
  actors?: boolean;
}

interface BoardWindow {
  kind: "calendar" | "sliding" | "decay" | "rising" | "total";
  period?: Intl.RelativeTimeFormatUnit;
  keep?: number;
  length?: string;
  baseline?: string;
  half_life?: string;
  score?: string;
  weights?: Record<string, number>;
  log?: string[];
}

interface Definition {
  version: number;
  timezone: string;
  drain: boolean;
  journal?: string;
  signals: Record<string, Signal>;
  windows: Record<string, BoardWindow>;
  default_window: string;
  fields?: Record<string, string>;
  segments?: string[];
  shard?: { index: number; of: number };
}

type Outcome = "counted" | "duplicates" | "limited" | "blocked";

interface Info extends Record<Outcome, number> {
  definition: Definition;
  now: number;
  items: number;
  actors: number;
  blocked_actors: number;
  memory: number;
  memory_by: Record<string, number>;
  pending: number;
}

interface Board {
  key: string;
  db: number;
  problems: string[];
  info: Info;
  readAt: number;
}

interface BoardsPage {
  /** A board that could not be read has no `info`. */
  boards: (Omit<Board, "info"> & { info?: Info })[];
  count: number;
  pageRows: number;
  isComplete: boolean;
  searchError: string | null;
}

interface ServerReport {
  address: string;
  role?: string;
  release?: string;
  memory?: number;
  problems: string[];
  advice: string[];
}

interface Row {
  item: string;
  name: string | null;
  score: number;
  rank: number;
  tier: number | null;
  visible: number;
  values: Record<string, number>;
  previous?: number | null;
  at?: number | null;
  sparkline?: string;
}

interface ListPage {
  rows: Row[];
  pageRows: number;
  sparklinesOf: string | null;
  command: string;
}

interface Explanation extends Omit<Row, "rank"> {
  rank: number | null;
  data: string | null;
  tags: string[];
  standing: Record<string, number>;
  means: Record<string, number | null>;
  people?: Record<string, number>;
  histograms?: Record<string, [number, number][]>;
  settings: { hidden: number };
  terms: Record<string, number>;
  advice: string;
}

interface Charts {
  window: string;
  starts: number[];
  signals: { signal: string; chart: string; values: number[] }[];
}

interface Group {
  group: string;
  score: number;
}

type ActorRow = [actor: string, amount: number, at: number | null];

interface Review {
  changes: string[];
  losses: string[];
  definition: string;
  keys: number;
}

/** What a screen of one board is built from. */
interface BoardContext {
  board: Board;
  definition: Definition;
  /** The parameters that name the board. */
  place: Params;
  canWrite: boolean;
}
