# Prints a day of a shop's traffic as CSV. Set `midnight`, in Unix seconds.
# A busy product's visitors like it less often, so the most viewed is not simply the hottest.

function event(signal) {
    printf "%.0f,%s,%s,user:%d\n", midnight + second, signal, name[p], user
}

BEGIN {
    srand(7)
    products = split("kettle toaster teapot lamp blanket backpack headphones notebook candle " \
        "umbrella mug skillet speaker cactus sneakers scarf tent camera puzzle clock", name)
    for (p = 1; p <= products; p++) appeal[p] = 0.02 + 0.5 * rand() * (p > 2)

    print "time,signal,item,actor"
    for (second = 0; second < 86000; second += 1 + int(rand() * 12)) {
        p = 1 + int(products * rand() ^ 1.5)
        user = 1 + int(5000 * rand())
        event("view")
        if (rand() < 0.25) event("view") # a reload
        if (rand() < appeal[p]) {
            event("like")
            if (rand() < 0.1) event("unlike")
        }
    }
}
