export * from './broker/index';
