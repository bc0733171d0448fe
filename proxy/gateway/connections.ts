/** HTTP requests, gathered into the connections that a session expects. */
import type { ServerResponse } from 'node:http';
import { ErrorCode, type Message, type RequestId, type Transport } from '../contract/rpc.ts';
import { StatelessError } from '../revisions/stateless.ts';
import { StatelessClient } from '../revisions/stateless-client.ts';
import { Backlog, HttpError, Reply } from './reply.ts';

export interface HttpClient extends Transport {
  /** Passes on an answer unread, where the client's revision needs no change to it. */
  answer?(id: RequestId, json: Buffer): void;
}

export interface GatewayConnection {
  readonly transport: HttpClient;
  post(message: Message, response: ServerResponse): void;
  close(): void;
}

/** A client that opened with `initialize`, and names its session in each request. */
export class SessionConnection implements GatewayConnection {
  readonly transport: HttpClient = {
    send: (message, during) => this.route(message, during),
    answer: (id, json) => this.take(id)?.answer(json),
    close: () => this.close(),
  };
  private readonly replies = new Map<RequestId, Reply>();
  private readonly backlog = new Backlog();
  private standalone?: Reply;
  /** A server's questions that had no stream to travel on yet. */
  private readonly undelivered: Message[] = [];

  post(message: Message, response: ServerResponse): void {
    const { id, method, params } = message;
    if (method === undefined || id === undefined || id === null) {
      response.writeHead(202).end();
      if (method === 'notifications/cancelled') this.take(params?.requestId as RequestId)?.end();
    } else {
      if (this.replies.has(id)) throw new HttpError(400, 'This request id is still in use.');
      const reply = new Reply(response, this.backlog);
      this.replies.set(id, reply);
      // A stream cannot be resumed, so a call whose caller has gone must not wait for approval.
      response.on('close', () => {
        if (this.replies.get(id) !== reply) return;
        this.take(id);
        this.transport.onmessage?.({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: id } });
      });
    }
    this.transport.onmessage?.(message);
  }

  listen(response: ServerResponse): void {
    this.standalone?.end();
    const reply = new Reply(response, this.backlog);
    this.standalone = reply;
    reply.stream();
    response.on('close', () => {
      if (this.standalone === reply) this.standalone = undefined;
    });
    for (const question of this.undelivered.splice(0)) reply.send(question);
  }

  close(): void {
    for (const id of this.replies.keys()) this.take(id)?.end();
    this.standalone?.end();
    this.standalone = undefined;
    this.transport.onclose?.();
  }

  private route(message: Message, during?: RequestId): void {
    const reply = message.method
      ? (this.replies.get(during as RequestId) ?? this.standalone)
      : this.take(message.id as RequestId);
    if (reply) reply.send(message);
    else if (message.method && message.id !== undefined && this.undelivered.length < 16) this.undelivered.push(message);
  }

  private take(id: RequestId): Reply | undefined {
    const reply = this.replies.get(id);
    this.replies.delete(id);
    return reply;
  }
}

const STATUS_OF: Record<number, number> = { [ErrorCode.methodNotFound]: 404, [StatelessError.unsupportedVersion]: 400 };

/** All the requests of one client of the stateless revision. Closing a request's stream cancels it. */
export class StatelessConnection extends StatelessClient implements GatewayConnection {
  private readonly backlog = new Backlog();

  post(message: Message, response: ServerResponse): void {
    if (message.id === undefined || message.method === undefined) {
      response.writeHead(202).end();
      return;
    }
    const reply = new Reply(response, this.backlog);
    const transport: Transport = {
      send: (answer) => reply.send(answer, STATUS_OF[answer.error?.code ?? 0]),
      close: () => reply.end(),
    };
    this.attach(transport);
    response.on('close', () => transport.onclose?.());
    transport.onmessage?.(message);
  }
}
