// The intention at a step, as a tree of goals and plan bodies, and why each plan was chosen.

const MAX_LEVELS = 7; // Of a deeper stack, the middle is folded away.
const BODY_MARGIN = 4; // Steps of a long body to show on each side of the current one.
const EARLIER = 3; // Finished courses to show at one place.
const MAX_NOTES = 12;
const MARKS = { succeeded: "✓", failed: "✗", dropped: "–", halted: "–" };

const IMPROVISED = {
  searched: "Look-ahead found these steps with the action model.",
  recalled: "This step comes from the memory.",
};

class IntentionView {
  constructor(report, story) {
    Object.assign(this, { report, story });
    this.children = groupBy(story.courses, (course) => story.courses[course.parent]);
    this.unfolded = false;
  }

  show(index) {
    this.index = index;
    this.step = this.story.steps[index];
    this.path = pathTo(this.story, this.step);
    const idle = this.step.kind === "action" ? "The trace has no plan for this action." : "No goal is in hand.";
    fill(byId("tree"), this.path.length ? h("ul.tree", this.branch(0)) : aside(idle));
    this.explain(this.path.at(-1), [...byId("tree").querySelectorAll(".course.open")].at(-1));
  }

  /** Return the course at a level of the path, with all that is under it. */
  branch(level) {
    const folded = this.path.length - MAX_LEVELS;
    if (level === 2 && folded > 1 && !this.unfolded) {
      const unfold = () => {
        this.unfolded = true;
        this.show(this.index);
        this.unfolded = false;
      };
      const fold = h("li", button("link", unfold, `Show ${counted(folded, "level")} between`));
      return [fold, this.branch(level + folded)];
    }
    const [course, next] = [this.path[level], this.path[level + 1]];
    const finished = (this.children.get(course) ?? []).filter((each) => each.stop <= this.index);
    const places = groupBy(finished, (each) => (course.body ? each.place : null));
    const here = next ? next.place : (this.step.place ?? this.lastPlace(course));
    const under = (place) => [
      this.finished(places.get(place) ?? []),
      next && (course.body ? here : null) === place && this.branch(level + 1),
    ];
    const body = course.body ?? [];
    const from = Math.max(0, here - BODY_MARGIN);
    const steps = body.slice(from, from + 2 * BODY_MARGIN + 1).map((text, offset) => {
      const lines = under(from + offset).flat(Infinity).filter(Boolean);
      return lines.length ? lines : this.leaf(course, text, from + offset - (here ?? -1), !next);
    });
    const later = body.length - from - steps.length;
    const list = h(
      level < 2 * MAX_LEVELS ? "ul" : "ul.flush",
      from > 0 && h("li.muted", counted(from, "earlier step")),
      steps,
      later > 0 && h("li.muted", counted(later, "later step")),
      under(null),
    );
    return h("li", this.heading(course, "open"), list);
  }

  /** News has no place in a body, so take that of the last action. */
  lastPlace(course) {
    for (let index = this.index; index >= course.start; index--) {
      const step = this.story.steps[index];
      if (step.kind === "action" && this.story.courses[step.course] === course) return step.place;
    }
    return null;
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
    const subgoal = bound.match(/^\(achieve (.*)\)$/)?.[1];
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
      code(course.goal, 56),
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
    const span = stop > course.start ? [jump(course.start), " to ", jump(stop - 1)] : "none";
    const facts = [
      ["Goal", h("div.long", code(course.goal, 5000))],
      course.plan && ["Plan", [report.planLink(course.plan), " ", badge(course.source)]],
      course.source && !course.plan && ["Source", badge(course.source)],
      course.binding?.length && ["With", course.binding.map((pair) => h("code.chip", pair.join(" = ")))],
      typeof course.utility === "number" && ["Utility", [meter(course.utility), number(course.utility)]],
      ["Steps", [span, " ", badge(course.ending ?? "unfinished")]],
    ];
    const list = h("dl", facts.filter(Boolean).map(([term, value]) => [h("dt", term), h("dd", value)]));
    if (!course.source) return list;
    const relaxed = course.source === "relaxed";
    const chosen = relaxed
      ? "No plan matched fully, so vigilance was lowered."
      : "Its goal was wanted and its context held.";
    return [
      list,
      h("p", course.plan ? chosen : IMPROVISED[course.source]),
      course.rejected.length ? this.rivals(course.rejected) : course.plan && aside("It had no rival."),
    ];
  }

  rivals(rejected) {
    const rival = ([plan, reason]) => h("li", "Not ", this.report.planLink(plan), h("div.muted", reason));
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
