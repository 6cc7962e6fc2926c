import type { Generation, Group, Joined, Log } from '@ticksieve/runtime';
import { sharedServices, uniqueName, withAdmin } from '@ticksieve/testkit';
import kafkajs from 'kafkajs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { openLog } from './index';
import { newTopic } from './test-support/records';

const { brokers } = sharedServices();
let log: Log;
let topic: string;

beforeAll(async () => {
  log = await openLog({ brokers });
  topic = await newTopic(log, 2);
});
afterAll(() => log.close());

const member = (group: string, instanceId = '') =>
  log.openGroup({ group, instanceId, topics: [topic], sessionTimeoutMs: 30_000, rebalanceTimeoutMs: 30_000 });

const share = (partition: number) => ({
  partitions: [{ topic, partition }],
  userData: Uint8Array.of(partition),
});

async function joinAlone(group: Group) {
  const joined = (await group.join(Uint8Array.of(7))) as Joined;
  expect(await group.sync(joined, new Map([[joined.memberId, share(0)]]))).toEqual(share(0));
  return joined;
}

test('members share partitions, and a stale generation cannot commit until it is renewed', async () => {
  const name = uniqueName('group');
  const [first, second] = [member(name), member(name, 'static')];
  const alone = await joinAlone(first);
  expect(alone.members).toEqual([{ memberId: alone.memberId, userData: Uint8Array.of(7) }]);
  expect(await first.heartbeat(alone)).toBe('ok');

  const joining = second.join(Uint8Array.of(8)) as Promise<Joined>;
  await expect.poll(() => first.heartbeat(alone), { timeout: 20_000 }).toBe('rebalance');
  const [leader, follower] = await Promise.all([first.join(Uint8Array.of(7)) as Promise<Joined>, joining]);
  expect(follower.members).toBeUndefined();
  const plan = new Map([leader, follower].map(({ memberId }, partition) => [memberId, share(partition)]));
  expect(await Promise.all([first.sync(leader, plan), second.sync(follower, new Map())])).toEqual([
    share(0),
    share(1),
  ]);
  const { members } = (await withAdmin(brokers, (admin) => admin.describeGroups([name]))).groups[0];
  const shown = members.find(({ memberId }) => memberId === follower.memberId)!.memberAssignment;
  expect(kafkajs.AssignerProtocol.MemberAssignment.decode(shown)?.assignment).toEqual({ [topic]: [1] });

  const producer = await log.openProducer(uniqueName('id'), 60_000);
  const asked: (Generation | undefined)[] = [];
  await producer.commit([{ topic, partition: 0, offset: 5, metadata: '' }], async (refused) =>
    asked.push(refused) === 1 ? alone : leader,
  );
  expect(asked).toEqual([undefined, alone]);

  await second.leave();
  expect(await second.heartbeat(follower)).toBe('evicted');
  expect(await first.heartbeat(leader)).toBe('rebalance');
});

test('a second process with the same instance id takes its place without a rebalance', async () => {
  const name = uniqueName('group');
  const [old, fresh] = [member(name, 'a'), member(name, 'a')];
  const before = await joinAlone(old);
  const after = (await fresh.join(Uint8Array.of(7))) as Joined;
  expect(after.generation).toBe(before.generation);
  expect(await fresh.sync(after, new Map())).toEqual(share(0));
  await expect(old.heartbeat(before)).rejects.toMatchObject({ remedy: 'fatal', code: 'instance_fenced' });
});

test('a member that is fenced before its first sync joins again, but not for ever', async () => {
  const name = uniqueName('group');
  await joinAlone(member(name, 'a'));
  const unsure = member(name, 'a');
  const fenceAndJoin = async () => {
    await unsure.join(Uint8Array.of(7));
    await member(name, 'a').join(Uint8Array.of(7));
    return unsure.join(Uint8Array.of(7));
  };
  expect([await fenceAndJoin(), await fenceAndJoin()]).toEqual(['evicted', 'evicted']);
  await expect(fenceAndJoin()).rejects.toMatchObject({ code: 'instance_fenced' });
});

test('a waiting join blocks no other call, and ends when the group is closed', async () => {
  const name = uniqueName('group');
  const [first, second] = [member(name), member(name)];
  const joined = await joinAlone(first);
  const joining = second.join(new Uint8Array(0)).catch((error) => error);
  await expect.poll(() => first.heartbeat(joined), { timeout: 20_000 }).toBe('rebalance');
  expect(await log.committedOffset(name, topic, 0)).toBeUndefined();
  await second.close();
  expect(await joining).toMatchObject({ code: 'kafka_closed' });
});
