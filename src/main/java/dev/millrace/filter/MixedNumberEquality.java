package dev.millrace.filter;

import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.CelIssue;
import dev.cel.common.CelMutableAst;
import dev.cel.common.CelValidationException;
import dev.cel.common.CelValidationResult;
import dev.cel.common.ast.CelMutableExpr;
import dev.cel.common.ast.CelMutableExpr.CelMutableCall;
import dev.cel.common.navigation.CelNavigableMutableAst;
import dev.cel.common.navigation.CelNavigableMutableExpr;
import dev.cel.compiler.CelCompiler;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Lets {@code size(key) == 2.0} through. CEL evaluates it as one would hope, but its checker takes
 * it only if one side is dynamic, so that side is wrapped in {@code dyn()}.
 */
final class MixedNumberEquality {
  private static final Pattern TYPE_ERROR =
      Pattern.compile(
          "'(_==_|_!=_|@in)' applied to '\\((u?int|double), (list\\()?(u?int|double)\\)");

  private MixedNumberEquality() {}

  static CelAbstractSyntaxTree check(CelCompiler compiler, CelAbstractSyntaxTree parsed)
      throws CelValidationException {
    CelValidationResult result = compiler.check(parsed);
    Set<Long> mixed =
        result.getErrors().stream()
            .filter(issue -> TYPE_ERROR.matcher(issue.getMessage()).find())
            .map(CelIssue::getExprId)
            .collect(Collectors.toSet());
    if (mixed.isEmpty()) {
      return result.getAst();
    }
    CelMutableAst tree = CelMutableAst.fromCelAst(parsed);
    List<CelMutableExpr> nodes =
        CelNavigableMutableAst.fromAst(tree)
            .getRoot()
            .allNodes()
            .map(CelNavigableMutableExpr::expr)
            .toList();
    long lastId = nodes.stream().mapToLong(CelMutableExpr::id).max().orElse(0);
    for (CelMutableExpr node : nodes) {
      if (mixed.contains(node.id())) {
        CelMutableExpr left = node.call().args().get(0);
        node.call().setArg(0, CelMutableExpr.ofCall(++lastId, CelMutableCall.create("dyn", left)));
      }
    }
    return compiler.check(tree.toParsedAst()).getAst();
  }
}
