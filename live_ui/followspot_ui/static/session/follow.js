// Follow: the newest action is selected until the person picks one or scrolls back.

export class Follow {
  active = true;
  /** @type {string | null} The id of the action that the person stopped on. */
  picked = null;
  /** @type {number | undefined} */
  #seen;

  /**
   * @param {string | null} picked
   * @param {number | undefined} actions How many the session has, if that is known yet.
   */
  pause(picked, actions) {
    if (this.active) this.#seen = actions;
    this.active = false;
    this.picked = picked;
  }

  resume() {
    this.active = true;
    this.picked = null;
  }

  /**
   * How many actions came after the pause. For a page that was opened paused, after it first asked.
   * @param {number} actions
   */
  cameSince(actions) {
    if (this.active) return 0;
    this.#seen = Math.min(this.#seen ?? actions, actions);
    return actions - this.#seen;
  }
}
