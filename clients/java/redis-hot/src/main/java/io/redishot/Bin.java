package io.redishot;

/** A bin of a histogram: how many of the ratings that stand are nearest to this one. */
public record Bin(double rating, long raters) {}
