import { startServices } from './services';

try {
  const services = await startServices({ ports: [9092], registryPort: 8081 });
  console.log(
    `Kafka is at ${services.cluster.brokers.join()}, and the schema registry at ${services.registry.url}.`,
  );
  console.log('Ctrl-C stops both and deletes their data.');
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => void services.stop());
} catch (error) {
  console.error(`Kafka did not start: ${(error as Error).message}`);
  process.exitCode = 1;
}
