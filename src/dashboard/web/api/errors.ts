/** A call's failure. `status` is a gRPC code's name, such as NOT_FOUND. */
export class CallError extends Error {
  readonly status: string;

  constructor(status: string, message: string) {
    super(message);
    this.status = status;
  }
}

export function asCallError(error: unknown): CallError {
  if (error instanceof CallError) return error;
  return new CallError("UNKNOWN", error instanceof Error ? error.message : String(error));
}
