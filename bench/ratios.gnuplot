# Draws build/bench/ratios.txt, whose rows are a peer, a piece of work and a ratio.
set terminal svg size 1400,440 font "sans,12" background "white"
set output "build/bench/ratios.svg"
set title "How many times as fast as each peer"
set logscale y
set yrange [0.5:1000]
set ytics (1, 2, 5, 10, 20, 50, 100, 200, 500)
set xtics rotate by -45 noenhanced nomirror scale 0
set grid ytics
set key top left horizontal
set boxwidth 0.7
set style fill solid noborder
data = "build/bench/ratios.txt"
only(peer) = strcol(1) eq peer ? column(3) : NaN
plot data using 0:(only("avrora")):xtic(2) with boxes linecolor "#0072b2" title "Avrora", \
     data using 0:(only("qemu")):xtic(2) with boxes linecolor "#e69f00" title "QEMU", \
     data using 0:(only("simavr")):xtic(2) with boxes linecolor "#009e73" title "simavr", \
     data using 0:3:3 with labels offset 0,0.6 font ",10" notitle
