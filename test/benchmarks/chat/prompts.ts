import type { ChatMessage } from '../../../extension/protocol/engine-api';

/** Sixty lines. */
export const longFunction = `def summarize_orders(orders, customers, tax_rate):
    """Build the monthly report of all orders."""
    total = 0
    refunds = 0
    skipped = []
    by_country = {}
    by_product = {}
    for order in orders:
        customer = customers.get(order.customer_id)
        if customer is None:
            skipped.append(order.id)
            continue
        if order.status == "cancelled":
            continue
        amount = 0
        for item in order.items:
            price = item.unit_price * item.quantity
            if item.discount:
                price -= price * item.discount / 100
            amount += price
            sold = by_product.get(item.sku, 0)
            by_product[item.sku] = sold + item.quantity
        if order.status == "refunded":
            refunds += amount
            continue
        if not customer.is_tax_exempt:
            amount *= 1 + tax_rate
        if amount < 50:
            amount += order.shipping_cost
        total += amount
        entry = by_country.setdefault(customer.country, [])
        entry.append(amount)

    countries = []
    for name, amounts in sorted(by_country.items()):
        countries.append({
            "name": name,
            "orders": len(amounts),
            "average": round(sum(amounts) / len(amounts), 2),
            "largest": max(amounts),
        })

    ranking = sorted(by_product, key=by_product.get, reverse=True)
    best_sellers = ranking[:5]
    warnings = []
    if skipped:
        warnings.append(f"{len(skipped)} orders have no customer")
    if refunds > total / 10:
        warnings.append("Refunds are unusually high")
    if not countries:
        warnings.append("Nothing was sold this month")

    logger.info("Summarized %d orders", len(orders))
    return {
        "total": round(total, 2),
        "refunds": round(refunds, 2),
        "countries": countries,
        "best_sellers": best_sellers,
        "warnings": warnings,
    }`;

export const rewriteRequest = `Rename the function to build_report. Keep everything else, and write out the whole function.

\`\`\`python
${longFunction}
\`\`\``;

export const proseRequests = [
  'Write a long story about a lighthouse keeper.',
  'Explain at length why the seasons change.',
  'Write a long letter to a friend about a journey by train.',
  'Describe the history of the printing press in detail.',
];

/** A conversation of at least this many tokens, which ends in a question. */
export async function longConversation(
  tokens: number,
  count: (text: string) => Promise<number>,
): Promise<ChatMessage[]> {
  const messages: ChatMessage[] = [];
  const question: ChatMessage = { role: 'user', content: 'What do these versions have in common?' };
  const lines = longFunction.split('\n');
  for (let total = 0, version = 1; total < tokens; version++) {
    const content = `Here is part of version ${version}:\n${lines.slice(version % 40, (version % 40) + 20).join('\n')}`;
    const answer = `I have read version ${version}.`;
    messages.push({ role: 'user', content }, { role: 'assistant', content: answer });
    total += await count(content + answer);
  }
  return [...messages, question];
}
