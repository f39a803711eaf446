// The answers that `kriger export --html` has put into the page.

import { CallError } from "./errors";
import type { Contour, Method, RequestOf, ResponseOf, Trial } from "./types";

interface Recorded<M extends Method> {
  method: M;
  request: RequestOf<M>;
  response: ResponseOf<M>;
}

interface ReportJson {
  study: string;
  /** Milliseconds since 1970. */
  time: number;
  calls: Recorded<Method>[];
}

/** Equal for equal requests, in which an empty field is a missing one. */
function keyOf(request: object): string {
  return JSON.stringify(
    Object.entries(request)
      .filter(([, value]) => value)
      .sort(),
  );
}

function transpose(contour: Contour): Contour {
  const { xValues = [], yValues = [], median = [] } = contour;
  return {
    xParameter: contour.yParameter,
    yParameter: contour.xParameter,
    xValues: yValues,
    yValues: xValues,
    median: xValues.flatMap((_, x) =>
      yValues.map((_, y) => median[y * xValues.length + x] ?? "NaN"),
    ),
  };
}

export class Report {
  readonly study: string;
  readonly time: number;
  /** Those that are here whole, with their curves. */
  readonly trials = new Map<number, Trial>();
  private readonly calls: Recorded<Method>[];

  constructor(json: string) {
    const { study, time, calls } = JSON.parse(json) as ReportJson;
    this.study = study;
    this.time = time;
    this.calls = calls;
    for (const { response } of this.recorded("BatchGetTrials")) {
      for (const trial of response.trials ?? []) this.trials.set(Number(trial.id), trial);
    }
  }

  answer<M extends Method>(method: M, request: RequestOf<M>): ResponseOf<M> {
    const response =
      this.find(method, request) ??
      (method === "BatchGetTrials"
        ? this.batch(request as RequestOf<"BatchGetTrials">)
        : undefined) ??
      (method === "PredictContour"
        ? this.mirrored(request as RequestOf<"PredictContour">)
        : undefined);
    if (!response)
      throw new CallError("NOT_FOUND", "This report leaves that out. The live dashboard has it.");
    return response;
  }

  private recorded<M extends Method>(method: M): Recorded<M>[] {
    return this.calls.filter((call): call is Recorded<M> => call.method === method);
  }

  private find<M extends Method>(method: M, request: RequestOf<M>): ResponseOf<M> | undefined {
    const key = keyOf(request);
    return this.recorded(method).find((call) => keyOf(call.request) === key)?.response;
  }

  private batch(request: RequestOf<"BatchGetTrials">): ResponseOf<"BatchGetTrials"> {
    return { trials: request.trialIds?.flatMap((id) => this.trials.get(Number(id)) ?? []) };
  }

  private mirrored(request: RequestOf<"PredictContour">): ResponseOf<"PredictContour"> | undefined {
    const response = this.find("PredictContour", {
      ...request,
      xParameter: request.yParameter,
      yParameter: request.xParameter,
    });
    return response?.contour ? { ...response, contour: transpose(response.contour) } : response;
  }
}
