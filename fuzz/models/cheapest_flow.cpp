// The primal-dual method: Dijkstra's algorithm sets potentials, then a maximum flow fills all the paths that these
// make free. Boost's successive_shortest_path_nonnegative_weights needs a run of Dijkstra's for each single path, which
// takes minutes on 10,000 nodes.
#include "fuzz/models/cheapest_flow.h"

#include <algorithm>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/dijkstra_shortest_paths_no_color_map.hpp>
#include <boost/graph/push_relabel_max_flow.hpp>
#include <boost/range/iterator_range.hpp>

namespace micafuzz {
namespace {

template <class Property>
using SparseDigraph = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, Property>;
using NodePairs = std::vector<std::pair<std::size_t, std::size_t>>;

class MaximumFlow {
 public:
  // Returns the pipe's number.
  std::size_t add(std::size_t from, std::size_t to, i64 most) {
    for (const i64 capacity : {most, i64{0}}) {
      halves_.push_back({halves_.size(), capacity});
      ends_.emplace_back(from, to);
      std::swap(from, to);
    }
    return halves_.size() / 2 - 1;
  }

  // The amount in each pipe.
  std::vector<i64> solve(std::size_t nodes, std::size_t source, std::size_t sink) const {
    SparseDigraph<Half> graph(boost::edges_are_unsorted_multi_pass, ends_.begin(), ends_.end(), halves_.begin(), nodes);
    std::vector<SparseDigraph<Half>::edge_descriptor> placed(halves_.size()), opposite(halves_.size());
    for (const auto edge : boost::make_iterator_range(edges(graph))) placed[graph[edge].number] = edge;
    for (std::size_t half = 0; half < placed.size(); ++half) opposite[placed[half].idx] = placed[half ^ 1];
    boost::push_relabel_max_flow(graph, source, sink, get(&Half::capacity, graph), get(&Half::left, graph),
                                 boost::make_iterator_property_map(opposite.begin(), get(boost::edge_index, graph)),
                                 get(boost::vertex_index, graph));
    std::vector<i64> amounts;
    for (std::size_t half = 0; half < placed.size(); half += 2) {
      amounts.push_back(halves_[half].capacity - graph[placed[half]].left);
    }
    return amounts;
  }

 private:
  struct Half {
    std::size_t number;
    i64 capacity, left = 0;
  };

  NodePairs ends_;
  std::vector<Half> halves_;
};

// Throughout, no arc has a negative reduced price, and those that carry something have none: the flow is the cheapest
// one for what it has moved.
class FlowBalancer {
 public:
  FlowBalancer(const std::vector<PricedArc>& arcs, std::vector<i64> surplus)
      : arcs_(arcs), surplus_(std::move(surplus)), potential_(surplus_.size()), flow_(arcs.size()) {}

  std::vector<i64> run() {
    // Paths from one side alone tend to share their start, which soon runs dry; so the sides take turns.
    for (i64 side = 1; unmoved() > 0; side = -side) {
      freePathsFrom(side);
      fillFreePaths();
    }
    return flow_;
  }

 private:
  struct Length {
    i64 value;
  };

  i64 unmoved() const {
    i64 sum = 0;
    for (const i64 each : surplus_) sum += std::max<i64>(each, 0);
    return sum;
  }

  i64 reducedPrice(const PricedArc& arc) const { return arc.price + potential_[arc.from] - potential_[arc.to]; }

  // Side 1 is the nodes with a surplus; side -1 is those that lack some, searched from against the arcs.
  void freePathsFrom(i64 side) {
    const std::size_t root = surplus_.size();
    NodePairs ends;
    std::vector<Length> lengths;
    const auto add = [&](std::size_t from, std::size_t to, i64 length) {
      ends.emplace_back(side > 0 ? from : to, side > 0 ? to : from);
      lengths.push_back({length});
    };
    for (std::size_t index = 0; const PricedArc& arc : arcs_) {
      add(arc.from, arc.to, reducedPrice(arc));
      if (flow_[index++] > 0) add(arc.to, arc.from, 0);
    }
    for (std::size_t node = 0; node < root; ++node) {
      if (surplus_[node] * side > 0) add(side > 0 ? root : node, side > 0 ? node : root, 0);
    }
    const SparseDigraph<Length> graph(boost::edges_are_unsorted_multi_pass, ends.begin(), ends.end(), lengths.begin(),
                                      root + 1);
    std::vector<i64> distance(root + 1);
    boost::dijkstra_shortest_paths_no_color_map(
        graph, root, boost::weight_map(get(&Length::value, graph)).distance_map(distance.data()));
    // Nodes that were not reached have no finite distance.
    i64 furthest = 0;
    for (std::size_t node = 0; node < root; ++node) {
      if (surplus_[node] != 0) furthest = std::max(furthest, distance[node]);
    }
    for (std::size_t node = 0; node < root; ++node) potential_[node] += side * std::min(distance[node], furthest);
  }

  void fillFreePaths() {
    const std::size_t source = surplus_.size(), sink = source + 1;
    const i64 plenty = unmoved();
    MaximumFlow network;
    NodePairs arcsAndPipes;
    for (std::size_t index = 0; index < arcs_.size(); ++index) {
      const PricedArc& arc = arcs_[index];
      if (arc.from == arc.to || reducedPrice(arc) != 0) continue;
      arcsAndPipes.emplace_back(index, network.add(arc.from, arc.to, plenty));
      if (flow_[index] > 0) network.add(arc.to, arc.from, flow_[index]);
    }
    for (std::size_t node = 0; node < source; ++node) {
      if (surplus_[node] > 0) network.add(source, node, surplus_[node]);
      if (surplus_[node] < 0) network.add(node, sink, -surplus_[node]);
    }
    const std::vector<i64> amounts = network.solve(sink + 1, source, sink);
    for (const auto& [index, pipe] : arcsAndPipes) {
      const i64 amount = amounts[pipe] - (flow_[index] > 0 ? amounts[pipe + 1] : 0);
      flow_[index] += amount;
      surplus_[arcs_[index].from] -= amount;
      surplus_[arcs_[index].to] += amount;
    }
  }

  const std::vector<PricedArc>& arcs_;
  std::vector<i64> surplus_, potential_, flow_;
};

}  // namespace

std::vector<i64> cheapestFlow(const std::vector<PricedArc>& arcs, std::vector<i64> surplus) {
  return FlowBalancer(arcs, std::move(surplus)).run();
}

}  // namespace micafuzz
