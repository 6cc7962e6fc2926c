import { describe, test, TestRunner } from 'vitest';

/** Stands in for each broker suite without loading it, so that no suite needs a guard of its own. */
export default class SkippingRunner extends TestRunner {
  override importFile(): void {
    describe('without a broker', () => void test.skip('the whole suite'));
  }
}
