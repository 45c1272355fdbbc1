package io.redishot;

import java.util.List;

/** A definition with its defaults filled in, and what forcing it would discard. */
public record DryRun(Json definition, List<String> losses) {}
