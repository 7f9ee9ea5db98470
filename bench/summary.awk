# Turns the samples of bench/compare into a table. Reads "LINK WORKLOAD SIZE ROUND WHO VALUE UNIT",
# and "LINK WORKLOAD SIZE end" after each row. The best peer is the one with the best median. The
# ratio is the median over the rounds of how many times better shunt was than that peer.

function median(values, count,    i, j, value) {
  for (i = 2; i <= count; i++) {
    value = values[i]
    for (j = i; j > 1 && values[j - 1] > value; j--) values[j] = values[j - 1]
    values[j] = value
  }
  return (values[int((count + 1) / 2)] + values[int(count / 2) + 1]) / 2
}

function advantage(ours, theirs) {
  if (unit ~ /\/s$/) return theirs > 0 ? ours / theirs : 0
  return ours > 0 ? theirs / ours : 0
}

function median_of(who,    round, count, values) {
  for (round = 1; round <= rounds; round++)
    if ((who, round) in sample) values[++count] = sample[who, round]
  return count ? median(values, count) : "-"
}

function ratio_to(peer,    round, count, values) {
  for (round = 1; round <= rounds; round++)
    if (("shunt", round) in sample && (peer, round) in sample)
      values[++count] = advantage(sample["shunt", round], sample[peer, round])
  return count ? median(values, count) : 0
}

BEGIN {
  columns = split("shunt openmpi ucx mpich", names)
  format = "%-4s %-9s %8s %9s %9s %9s %9s %-6s %8s %s\n"
  printf format, "link", "workload", "size", names[1], names[2], names[3], names[4], "unit", "ratio", "to"
}

$4 != "end" {
  rounds = $4
  if ($6 == "failed") failures[$5]++
  else { sample[$5, $4] = $6 + 0; unit = $7 }
  next
}

{
  best = 0
  for (i = 1; i <= columns; i++) {
    middle[i] = median_of(names[i])
    shown[i] = middle[i] == "-" ? "-" : sprintf("%.4g", middle[i])
    if (i > 1 && middle[i] != "-" && (!best || advantage(middle[i], middle[best]) > 1)) best = i
  }
  ratio = best ? ratio_to(names[best]) : 0
  note = best ? names[best] : ""
  for (i = 1; i <= columns; i++)
    if (names[i] in failures) note = note " (" names[i] " failed " failures[names[i]] " of " rounds ")"
  if ("shunt" in failures || !best) status = 1
  printf format, $1, $2, $3, shown[1], shown[2], shown[3], shown[4], unit,
         ratio ? sprintf("%.2fx", ratio) : "-", note
  fflush()

  # The share of a core spent waiting is not a time, and its ratio would swamp the mean.
  if (ratio && $2 != "idle") {
    log_sum += log(ratio)
    if (!timed++ || ratio < lowest) lowest = ratio
    if (ratio < 1) behind++
  }
  split("", sample); split("", failures); unit = ""
}

END {
  if (timed) printf "geometric mean of %d timed rows: %.2fx; behind on %d; lowest %.2fx\n",
                    timed, exp(log_sum / timed), behind, lowest
  exit status
}
