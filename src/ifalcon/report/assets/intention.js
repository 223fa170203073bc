// The intention at a step, as a tree of goals and plan bodies, and why each plan was chosen.

const MAX_LEVELS = 7; // Of a deeper stack, the middle is folded away.
const MAX_UNFOLDED = 60; // A browser cannot nest thousands of levels.
const BODY_MARGIN = 4; // Steps of a long body to show on each side of the current one.
const EARLIER = 3; // Finished courses to show at one place.
const MAX_NOTES = 12;
const SUBGOAL = /^\(achieve (.*)\)$/;
const MARKS = { succeeded: "✓", failed: "✗", dropped: "–", halted: "–" };

const IMPROVISED = {
  searched: "Look-ahead found these steps with the action model.",
  recalled: "This step comes from the memory.",
  explored: "This step is an experiment, to find out what it does.",
};

class IntentionView {
  constructor(report, story) {
    Object.assign(this, { report, story });
    this.children = groupBy(story.courses, (course) => story.courses[course.parent]);
  }

  show(index, levels = MAX_LEVELS) {
    Object.assign(this, { index, levels });
    this.step = this.story.steps[index];
    this.path = pathTo(this.story, this.step);
    const idle = this.step.kind === "action" ? "The trace has no plan for this action." : "No goal is in hand.";
    fill(byId("tree"), this.path.length ? h("ul.tree", this.branch(0)) : aside(idle));
    this.explain(this.path.at(-1), [...byId("tree").querySelectorAll(".course.open")].at(-1));
  }

  /** Return the course at a level of the path, with all that is under it. */
  branch(level) {
    const folded = this.path.length - this.levels;
    if (level === 2 && folded > 1) {
      const words = `${counted(folded, "level")} between`;
      const unfold = button("link", () => this.show(this.index, MAX_UNFOLDED), words);
      return [h("li.muted", this.levels < MAX_UNFOLDED ? unfold : words), this.branch(level + folded)];
    }
    const [course, next] = [this.path[level], this.path[level + 1]];
    const finished = (this.children.get(course) ?? []).filter((each) => each.stop <= this.index);
    const body = course.body ?? [];
    const placeOf = ({ place }) => (body[place] === undefined ? -1 : place); // -1 is ahead of the body.
    const places = groupBy(finished, placeOf);
    const here = placeOf(next ?? this.latest(course, finished));
    const under = (place) => [this.finished(places.get(place) ?? []), next && here === place && this.branch(level + 1)];
    const from = Math.max(0, here - BODY_MARGIN);
    const steps = body.slice(from, from + 2 * BODY_MARGIN + 1).map((text, offset) => {
      const lines = under(from + offset).flat(Infinity).filter(Boolean);
      const served = lines.length > 0 && SUBGOAL.test(text);
      return [!served && this.leaf(course, text, from + offset - here, !next), lines];
    });
    const later = body.length - from - steps.length;
    const list = h(
      this.path.length - level > 2 * MAX_LEVELS && level > 1 ? "ul.flush" : "ul",
      from === 0 ? under(-1) : h("li.muted", counted(from, "earlier step")),
      steps,
      later > 0 && h("li.muted", counted(later, "later step")),
    );
    return h("li", this.heading(course, "open"), list);
  }

  /** Return the action or the finished course with which a body last moved on. */
  latest(course, finished) {
    const child = finished.at(-1);
    for (let index = this.index; index >= (child?.stop ?? course.start); index--) {
      const step = this.story.steps[index];
      if (step.kind === "action" && this.story.courses[step.course] === course) return step;
    }
    return child ?? {};
  }

  finished(courses) {
    const hidden = courses.length - EARLIER;
    return [
      hidden > 0 && h("li.muted", `${number(hidden)} earlier`),
      courses.slice(-EARLIER).map((course) => h("li", this.heading(course, "closed"))),
    ];
  }

  /** Return a step of a body that has no course under it, by its distance from the current one. */
  leaf(course, text, distance, innermost) {
    const binding = new Map(course.binding);
    const bound = text.replace(/\?[^\s()]+/g, (name) => binding.get(name) ?? name);
    const subgoal = bound.match(SUBGOAL)?.[1];
    if (distance === 0 && innermost && this.step.kind === "action") {
      return h("li.line.current", mark(this.step.ending, "▸"), code(this.step.text));
    }
    if (distance > 0) return h("li.line.muted", mark(null, "○"), code(subgoal ?? bound));
    return h("li.line", mark(null, "·"), code(subgoal ?? bound), subgoal && h("small", "already held"));
  }

  heading(course, state) {
    const element = button(
      `line.course.${state}`,
      () => this.explain(course, element),
      state === "open" ? mark(null, "▾") : mark(course.ending, "–"),
      code(goalOf(course)),
      course.source && toned(course.source, h("small.by", course.plan ?? `${course.source} steps`)),
    );
    return element;
  }

  explain(course, element) {
    choose(byId("tree"), element);
    const notes = this.step.notes ?? [];
    fill(
      byId("why"),
      course ? this.reasons(course) : aside("Nothing has been chosen."),
      notes.length > 0 && h("h2", "Just before this step"),
      paged(notes, MAX_NOTES, (page) => h("ul.notes", page.map((note) => this.note(note)))),
    );
  }

  reasons(course) {
    const { report } = this;
    const stop = course.stop ?? this.story.steps.length;
    const jump = (index) => button("link", () => report.go(index), number(index + 1));
    const span = stop > course.start ? [jump(course.start), stop > course.start + 1 && [" to ", jump(stop - 1)]] : "none";
    const facts = [
      ["Goal", h("div.long", code(goalOf(course), 5000))],
      course.plan && ["Plan", [report.planLink(course.plan), " ", badge(course.source)]],
      course.source && !course.plan && ["Source", badge(course.source)],
      course.binding?.length && ["With", course.binding.map((pair) => h("code.chip", pair.join(" = ")))],
      typeof course.utility === "number" && ["Utility", [meter(course.utility), number(course.utility)]],
      ["Steps", [span, " ", badge(course.ending ?? "unfinished")]],
    ];
    const list = h("dl", facts.filter(Boolean).map(([term, value]) => [h("dt", term), h("dd", value)]));
    if (!course.source) return list;
    if (goalOf(course) !== course.goal) return [list, h("p", "It runs whenever its context holds.")];
    const relaxed = course.source === "relaxed";
    const chosen = relaxed
      ? "No plan matched fully, so vigilance was lowered."
      : "Its goal was wanted and its context held.";
    return [
      list,
      h("p", course.plan ? chosen : IMPROVISED[course.source]),
      h("h2", "Why not"),
      course.rejected.length ? this.rivals(course.rejected) : aside(`No ${course.plan ? "other " : ""}plan has this goal.`),
    ];
  }

  rivals(rejected) {
    const rival = ([plan, reason]) => h("li", this.report.planLink(plan), h("div.muted", reason));
    return h("ul.rivals", rejected.map(rival));
  }

  note({ kind, text, course, recall, rejected }) {
    let content = clipped(text, 300);
    if (kind === "learned") content = this.report.planLink(text);
    if (course !== undefined) content = button("link", () => this.explain(this.story.courses[course]), content);
    if (recall !== undefined) content = button("link", () => this.report.open("recalls", recall), content);
    return h("li", badge(kind), " ", content, rejected && this.rivals(rejected));
  }
}

function mark(ending, otherwise) {
  const known = Object.hasOwn(MARKS, ending);
  const element = toned(ending, h("span.mark", known ? MARKS[ending] : otherwise));
  return Object.assign(element, known ? { role: "img", ariaLabel: ending } : { ariaHidden: true });
}
