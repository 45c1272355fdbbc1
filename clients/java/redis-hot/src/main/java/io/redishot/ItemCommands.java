package io.redishot;

import io.redishot.Options.ActorsOption;
import io.redishot.Options.EventOption;
import io.redishot.Options.HistoryOption;
import io.redishot.Options.ImportOption;
import io.redishot.Options.Setting;
import java.time.Instant;
import java.util.List;

/** The commands about one item, which are the same on a split board. */
public abstract sealed class ItemCommands permits Board, SplitBoard {
  ItemCommands() {}

  abstract QueuedBoard boardOf(String item);

  /** Records a view, and says whether it counted. */
  public boolean view(String item, String actor, EventOption... options) {
    return boardOf(item).view(item, actor, options).get();
  }

  /** Switches a like on, and says whether it was off. */
  public boolean like(String item, String actor, EventOption... options) {
    return boardOf(item).like(item, actor, options).get();
  }

  /** Switches a like off, and says whether it was on. */
  public boolean unlike(String item, String actor, EventOption... options) {
    return boardOf(item).unlike(item, actor, options).get();
  }

  /** Sets the actor's rating, and says whether it changed. */
  public boolean rate(String item, String actor, Number value, EventOption... options) {
    return boardOf(item).rate(item, actor, value, options).get();
  }

  /** Records an event of any signal, and says whether it counted. */
  public boolean add(String signal, String item, String actor, EventOption... options) {
    return boardOf(item).add(signal, item, actor, options).get();
  }

  /** Switches a toggle off or withdraws a rating, and says whether there was one. */
  public boolean undo(String signal, String item, String actor, EventOption... options) {
    return boardOf(item).undo(signal, item, actor, options).get();
  }

  /** Updates an item's settings. False if their version stopped it. */
  public boolean set(String item, Setting... settings) {
    return boardOf(item).set(item, settings).get();
  }

  /** The item's score in each kept period or step. */
  public List<Point> history(String item, HistoryOption... options) {
    return boardOf(item).history(item, options).get();
  }

  /**
   * Who has this toggle or rating on the item, newest first. For a count, whose journaled events
   * add up to the most; the item "" is then all items.
   */
  public List<ActorState> actors(String signal, String item, int count, ActorsOption... options) {
    return boardOf(item).actors(signal, item, count, options).get();
  }

  /** Sets an item's value in one window, and says whether it changed. */
  public boolean importValue(
      String window, String signal, String item, Number value, ImportOption... options) {
    return boardOf(item).importValue(window, signal, item, value, options).get();
  }

  /** Counts an actor among the item's people, with no event. False if nothing changed. */
  public boolean addPerson(String people, String item, String actor, Instant time) {
    return boardOf(item).addPerson(people, item, actor, time).get();
  }
}
