const PEAK = 0;
const LOW = 1;
const DRAWDOWN = 2;

/**
 * The deepest fall in price from one trade to a later one.
 * @type {import('ticksieve').Aggregate}
 */
export default {
  empty: [-Infinity, Infinity, 0],

  add(state, { price }) {
    state[PEAK] = Math.max(state[PEAK], price);
    state[LOW] = Math.min(state[LOW], price);
    state[DRAWDOWN] = Math.max(state[DRAWDOWN], state[PEAK] - price);
  },

  // The deepest fall lies within one of the two runs, or starts in the first and ends in the second.
  merge(state, later) {
    state[DRAWDOWN] = Math.max(state[DRAWDOWN], later[DRAWDOWN], state[PEAK] - later[LOW]);
    state[PEAK] = Math.max(state[PEAK], later[PEAK]);
    state[LOW] = Math.min(state[LOW], later[LOW]);
  },

  value: (state) => (state[PEAK] === -Infinity ? null : state[DRAWDOWN]),
};
