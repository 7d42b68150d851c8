import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { Sandbox } from './sandbox.js';

/**
 * Returns a function that puts a sandbox's files back as they are now, in the same place, since
 * state holds paths. It does the same for `objects`, such as a fake, but for their private fields.
 */
export function checkpoint(box, objects) {
  const copy = new Sandbox();
  execFileSync('cp', ['-a', `${box.dir}/.`, copy.dir]);
  const restoreObjects = remember(objects);
  return () => {
    rmSync(box.dir, { recursive: true });
    execFileSync('cp', ['-a', copy.dir, box.dir]);
    restoreObjects();
  };
}

/**
 * Wraps a costly start, which resolves to an object with a `box`. The tests of a file that give it
 * the same JSON share one run of it, so each must have ended its processes before the next.
 */
export function reused(start) {
  const made = new Map();
  return async (options = {}) => {
    const key = JSON.stringify(options);
    if (made.has(key)) made.get(key).restore();
    else {
      const state = await start(options);
      made.set(key, { state, restore: checkpoint(state.box, state) });
    }
    return made.get(key).state;
  };
}

/** Returns a function that puts every object that `root` leads to back as it is now. */
function remember(root) {
  const steps = [];
  const objects = new Set([root]);
  for (const object of objects) {
    if (!object || typeof object !== 'object' || ArrayBuffer.isView(object)) continue;
    const [isMap, isSet] = [object instanceof Map, object instanceof Set];
    const entries = isMap || isSet ? [...object.entries()] : Object.entries(object);
    for (const [, value] of entries) objects.add(value);
    if (Object.isFrozen(object)) continue;
    steps.push(() => {
      if (isMap || isSet) object.clear();
      else if (Array.isArray(object)) object.length = 0;
      else for (const key of Object.keys(object)) Reflect.deleteProperty(object, key);
      for (const [key, value] of entries) {
        if (isMap) object.set(key, value);
        else if (isSet) object.add(value);
        else object[key] = value;
      }
    });
  }
  return () => steps.forEach((step) => step());
}
