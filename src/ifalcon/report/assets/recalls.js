// What the agent recalled: each guess beside the episodes that it came from.

const RECALLS_PER_PAGE = 15;
const ATTRIBUTES_PER_PAGE = 14;

/** Let a line break only at spaces. A browser would also break it after a variable's "?". */
const unbroken = (text) => text.split(/( )/).map((word) => (word === " " ? word : h("span.word", word)));

class RecallView {
  constructor(report, story) {
    Object.assign(this, { report, recalls: story.recalls, chosen: 0 });
  }

  open(chosen = this.chosen) {
    if (!this.recalls.length) {
      const how = aside("An agent recalls once it ", code("remembers()"), " and neither a plan nor search finds a way.");
      fill(byId("recalls"), h("section.card.wide", h("h3", "Nothing was recalled in this run"), how));
      return;
    }
    const detail = h("section.card");
    const pick = (place, element) => {
      this.chosen = place;
      choose(byId("recalls"), element);
      fill(detail, this.describe(this.recalls[place]));
    };
    const line = (recall, place) => {
      const verdict = badge(recall.taken ? "recalled" : "withheld");
      const element = button("line", () => pick(place, element), h("small", number(recall.step + 1)), code(recall.action), verdict);
      if (place === this.chosen) element.ariaCurrent = "true";
      return h("li", element);
    };
    pick(chosen);
    const lines = (page, start) => h("ul", page.map((recall, offset) => line(recall, start + offset)));
    const list = paged(this.recalls, RECALLS_PER_PAGE, lines, chosen);
    fill(byId("recalls"), h("section.card", h("h2", "Guesses, by step"), list), detail);
  }

  describe({ action, goal, confidence, step, state, episodes }) {
    const now = new Map(state);
    const states = episodes.map((episode) => new Map(episode.state));
    const differs = (name) => states.some((then) => then.get(name) !== now.get(name));
    const names = [...new Set([now, ...states].flatMap((each) => [...each.keys()]))];
    names.sort((a, b) => differs(b) - differs(a));
    const row = (name) => [
      code(name),
      now.get(name) ?? "–",
      ...states.map((then) => h(then.get(name) === now.get(name) ? "span" : "mark", then.get(name) ?? "–")),
    ];
    const headings = ["", "Now", ...episodes.map((episode) => `Episode ${episode.trace}`)];
    const summary = [
      [h("b", "Action"), "", ...episodes.map((episode) => h("code", unbroken(clipped(episode.action, 160))))],
      [h("b", "Weight"), "", ...episodes.map(({ weight }) => [meter(weight), number(weight)])],
    ];
    const comparison = (page) => h("div.scrolls", table(headings, [...summary, ...page.map(row)]));
    const visit = button("link", () => this.report.go(step), `Go to step ${number(step + 1)}`);
    return [
      h("h3", code(action)),
      aside("For ", code(goal), `, with confidence ${number(confidence)}. `, visit),
      names.length ? paged(names, ATTRIBUTES_PER_PAGE, comparison) : comparison([]),
      aside("A marked value differs from the present one. ?1 is the goal's first object, and (at _) whatever fills that place."),
    ];
  }
}
