// The learning curve: as the run goes on, how much comes from plans, and how long choices take.

const MAX_BARS = 40;
const ATTEMPTS_PER_PAGE = 12;
const PLOT = { width: 360, height: 150, left: 42, top: 8, bottom: 34 };

class LearningView {
  constructor(report, story) {
    Object.assign(this, { report, steps: story.steps, courses: story.courses });
  }

  open() {
    const actions = this.actions();
    const size = Math.ceil(actions.length / MAX_BARS);
    const bars = [...groupBy(actions, (action) => Math.floor(action.number / size)).values()];
    const sources = SOURCES.filter((source) => actions.some((action) => action.source === source));
    const mean = (bar, value) => bar.reduce((sum, action) => sum + value(action), 0) / bar.length;
    const shares = (bar) => sources.map((s) => [s, 100 * mean(bar, (action) => action.source === s)]);
    const thought = (bar) => [["neutral", 1000 * mean(bar, (action) => action.thought)]];
    const card = (title, parts, axis, ...rest) => h("section.card", h("h2", title), barChart(title, bars, parts, axis), rest);
    fill(
      byId("learning"),
      actions.length > 0 && [
        card("Where actions came from, %", shares, linear, h("p.legend", legend(sources))),
        card("Thought before an action, ms", thought, logarithmic),
        card("Plans in the library", (bar) => [["learned", bar.at(-1).plans]], linear),
      ],
      h("section.card.wide", h("h2", "Attempts"), this.attempts(actions)),
    );
  }

  /** Return the actions, each with its number, its attempt and the size of the library by then. */
  actions() {
    const sizes = (step) => [...(step.notes ?? []), step].filter((each) => "plans" in each);
    const earliest = this.steps.map(sizes).find((some) => some.length > 0);
    const together = earliest?.filter((each) => each.kind === "learned" && each.plans === earliest[0].plans);
    let plans = earliest ? Math.max(0, earliest[0].plans - together.length) : this.report.story.plans.length;
    const actions = [];
    for (const step of this.steps) {
      plans = sizes(step).at(-1)?.plans ?? plans;
      if (step.kind !== "action") continue;
      actions.push({ ...step, number: actions.length, plans, root: this.courses[step.course]?.root });
    }
    return actions;
  }

  attempts(actions) {
    const byAttempt = groupBy(actions, (action) => action.root);
    const row = (attempt) => {
      const own = byAttempt.get(attempt) ?? [];
      const sources = [...groupBy(own, (action) => action.source)];
      return [
        button("link", () => this.report.go(attempt.start), `Goal ${attempt.job}`),
        code(goalOf(attempt), 70),
        badge(attempt.ending ?? "unfinished"),
        number(own.length),
        h("span.legend", sources.map(([source, some]) => toned(source, h("span.key", `${number(some.length)} ${source}`)))),
        `${number(Math.round(1e4 * own.reduce((sum, action) => sum + action.thought, 0)) / 10)} ms`,
      ];
    };
    const attempts = this.courses.filter((course) => "job" in course);
    const headings = ["", "Goal", "Outcome", "Actions", "Sources", "Thought"];
    const page = (some) => h("div.scrolls", table(headings, some.map(row)));
    return attempts.length ? paged(attempts, ATTEMPTS_PER_PAGE, page) : aside("None began in this trace.");
  }
}

/** Return an axis that reaches a value: its ticks, and the share of its height for any value. */
function linear(highest) {
  const unit = 10 ** Math.floor(Math.log10(highest));
  const ceiling = unit * [1, 2, 4, 6, 8, 10].find((factor) => factor * unit >= 0.9999 * highest);
  return [[0, ceiling / 2, ceiling], (value) => value / ceiling];
}

/** One search can take a thousand times as long as following a plan. */
function logarithmic(highest) {
  const decades = clamp(Math.ceil(Math.log10(highest)) + 2, 1, 9);
  const ticks = Array.from({ length: decades + 1 }, (_, decade) => 10 ** (decade - 2));
  return [ticks, (value) => clamp(Math.log10(100 * value) / decades, 0, 1)];
}

/** Return stacked bars, one for each run of actions. `parts` gives a bar's tones and values. */
function barChart(title, bars, parts, axis) {
  const { width, height, left, top, bottom } = PLOT;
  const stacks = bars.map(parts);
  const highest = Math.max(...stacks.map((stack) => stack.reduce((sum, [, value]) => sum + value, 0))) || 1;
  const [ticks, share] = axis(highest);
  const y = (value) => top + height * (1 - share(value));
  const pitch = (width - left) / bars.length;
  const text = (x, at, anchor, words) => svg("text", { x, y: at, "text-anchor": anchor }, words);
  const rules = ticks.map((value) => [
    svg("line", { x1: left, x2: width, y1: y(value), y2: y(value) }),
    text(left - 6, y(value) + 4, "end", number(value)),
  ]);
  const rectangles = stacks.map((stack, place) => {
    let sum = 0;
    return stack.map(([tone, value]) => {
      const shape = { x: left + place * pitch, y: y((sum += value)), width: pitch - 1, height: y(0) - y(value) };
      return toned(tone, svg("rect", shape, svg("title", {}, number(value))));
    });
  });
  const base = top + height + 16;
  return svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${width} ${top + height + bottom}`, role: "img", "aria-label": title },
    rules,
    rectangles,
    text(left, base, "start", "1"),
    text(width, base, "end", number(bars.at(-1).at(-1).number + 1)),
    text((left + width) / 2, base, "middle", `Actions, ${number(bars[0].length)} to a bar`),
  );
}
