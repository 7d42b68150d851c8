import { once } from 'node:events';
import { createServer } from 'node:http';

/** An HTTP server on loopback that keeps no process alive. `requests` are those that it has got. */
export async function loopbackServer(
  answer = (request, response) => response.end('hello'),
  host = '127.0.0.1',
) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    answer(request, response);
  });
  await once(server.listen(0, host).unref(), 'listening');
  server.on('connection', (socket) => socket.unref());
  const { port } = server.address();
  return { server, requests, port, url: `http://${host}:${port}` };
}
