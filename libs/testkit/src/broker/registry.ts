import { execFile } from 'node:child_process';
import { createServer, request, type Server } from 'node:http';
import { promisify } from 'node:util';
import { JAVA, QUICK_START } from './java';
import { fetchJars, type PinnedFile } from './maven';
import { freePort, listen, LOOPBACK } from './ports';
import { Workspace } from './workspace';

const RELEASE = 'apicurio-registry-app-2.3.1.Final';
const CONFLUENT_API = '/apis/ccompat/v6';

export const REGISTRY_ARCHIVE: PinnedFile = {
  path: `io/apicurio/apicurio-registry-app/2.3.1.Final/${RELEASE}-all.tar.gz`,
  sha256: 'be3a1b4358cf0e4a1b11a8a4dca04ea9c25f575fb70a9fc93d3f2df0f8fbbfd8',
};

export interface LocalRegistry {
  readonly url: string;
  /** While true, every request has its connection cut. */
  down: boolean;
  stop(): Promise<void>;
}

/** Serves Apicurio's Confluent API at the root, where clients expect it by default. */
function createFront(port: number, isDown: () => boolean): Server {
  return createServer((incoming, outgoing) => {
    if (isDown()) return void outgoing.destroy();
    const { method, headers, url } = incoming;
    const options = { host: LOOPBACK, port, path: `${CONFLUENT_API}${url}`, method, headers };
    const forwarded = request(options, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers)),
    );
    incoming.pipe(forwarded.on('error', () => outgoing.destroy()));
  });
}

/** The real Apicurio Registry, in memory. Requests pass through this process, so never block it on a client. */
export async function startRegistry(options: { readonly port?: number } = {}): Promise<LocalRegistry> {
  const [archive] = await fetchJars([REGISTRY_ARCHIVE]);
  const [port, hiddenPort] = [options.port ?? (await freePort()), await freePort()];
  const front = createFront(hiddenPort, () => registry.down);
  const workspace = new Workspace();
  const registry: LocalRegistry = {
    url: `http://${LOOPBACK}:${port}`,
    down: false,
    stop: () => {
      front.close().closeAllConnections();
      return workspace.remove();
    },
  };
  try {
    await listen(front, port);
    await promisify(execFile)('tar', ['-xzf', archive, '-C', workspace.dir]);
    const server = workspace.start('registry', JAVA, [
      ...QUICK_START,
      '-Xmx192m',
      `-Dquarkus.http.host=${LOOPBACK}`,
      `-Dquarkus.http.port=${hiddenPort}`,
      '-jar',
      `${RELEASE}-runner.jar`,
    ]);
    await server.until(async () => (await fetch(`${registry.url}/subjects`)).ok);
  } catch (error) {
    await registry.stop();
    throw error;
  }
  return registry;
}
